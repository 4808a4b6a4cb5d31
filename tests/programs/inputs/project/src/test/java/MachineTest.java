public class MachineTest {
    @org.junit.Test
    public void runsOnFermata() { org.junit.Assert.assertEquals("Fermata VM", Machine.name()); }
}
