# Lets gdb pass over the faults of libfermata's page strategies in silence, and still stop at real ones.
#
#   gdb -x /usr/share/fermata/fermata.gdb program
#
# A catchpoint replaces gdb's own stop at the signal. The library's pages hold "fermata" at offset 8, which gdb
# can read whatever their protection. 2 is SEGV_ACCERR.
catch signal SIGSEGV
with language c -- condition $bpnum $_siginfo.si_code != 2 || *(unsigned long*)(((unsigned long)$_siginfo._sifields._sigfault.si_addr & ~4095UL) + 8) != 0x6174616d726566UL
