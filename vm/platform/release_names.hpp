// The names that HotSpot takes on its command line in later releases, and not in 17. They were found in the
// same way as those of support/hotspot_names.hpp.
#pragma once

#include <string_view>

// clang-format off
namespace fermata::vm::jdk_21 {
constexpr std::string_view log_tags = " "
    "continuations deoptimization dependencies fastlock finalizer page preempt stubs unmap ";
constexpr std::string_view switches = " "
    "AlwaysPreTouchStacks AutoCreateSharedArchive CIPrintCompilerName DelayCompilerStubsGeneration "
    "DoJVMTIVirtualThreadTransitions DuplicateBackedge ErrorLogSecondaryErrorDetails G1UseConcRefinement "
    "InlineSecondarySupersTest OptimizeUnstableIf ReplayCompiles ReplayIgnoreInitErrors ReplayReduce "
    "ShowCarrierFrames StressIncrementalInlining StressSecondarySupers TraceDeoptimization "
    "UseChaCha20Intrinsics UseGraalJIT UseMadvPopulateWrite UsePoly1305Intrinsics UseSecondarySupersCache "
    "UseSecondarySupersTable UseSystemMemoryBarrier UseThreadsLockThrottleLock "
    "UseVectorizedHashCodeIntrinsic VMContinuations VerifySecondarySupers ZBufferStoreBarriers "
    "ZCollectionIntervalOnly ZGenerational ZVerifyRemembered ";
constexpr std::string_view settings = " "
    "CodeEntryAlignment G1NumCardsCostSampleThreshold G1RemSetArrayOfCardsEntries "
    "G1RemSetCoarsenHowlBitmapToHowlFullPercent G1RemSetCoarsenHowlToFullPercent "
    "G1RemSetFreeMemoryKeepExcessRatio G1RemSetFreeMemoryRescheduleDelayMillis "
    "G1RemSetFreeMemoryStepDurationMillis G1RemSetHowlMaxNumBuckets G1RemSetHowlNumBuckets "
    "G1RestoreRetainedRegionChunksPerWorker GCCardSizeInBytes InlineFrequencyRatio JVMCICompilerIdleDelay "
    "JVMCINativeLibraryErrorFile JVMCINativeLibraryThreadFraction JVMCIThreadsPerNativeLibraryRuntime "
    "LockingMode MallocLimit MinInlineFrequencyRatio ReplaySuppressInitializers ZAsyncUnmappingLimit "
    "ZCollectionIntervalMajor ZCollectionIntervalMinor ZIndexDistributorStrategy ZOldGCThreads "
    "ZTenuringThreshold ZYoungCompactionLimit ZYoungGCThreads ";
}  // namespace fermata::vm::jdk_21

namespace fermata::vm::jdk_25 {
constexpr std::string_view log_tags = " "
    "aot array cause continuations deoptimization dependencies fastlock finalizer heapdump inlinecache "
    "jmethod link methodtrace monitortable native page preempt stubs training unmap ";
constexpr std::string_view switches = " "
    "AOTAdapterCaching AOTCacheParallelRelocation AOTClassLinking AOTCompileEagerly AOTInvokeDynamicLinking "
    "AOTPrintTrainingInfo AOTRecordTraining AOTReplayTraining AOTStubCaching AOTVerifyTrainingData "
    "AbortVMOnAOTCodeFailure AlwaysPreTouchStacks AlwaysRecordEvolDependencies AutoCreateSharedArchive "
    "CIPrintCompilerName CaptureBailoutInformation DelayCompilerStubsGeneration "
    "DeoptimizeOnAllocationException DoJVMTIVirtualThreadTransitions DuplicateBackedge EnableX86ECoreOpts "
    "ErrorLogSecondaryErrorDetails G1UseConcRefinement InlineSecondarySupersTest "
    "LibJVMCICompilerThreadHidden LoopMultiversioning MergeStores OptimizeUnstableIf "
    "PrintCompilerMemoryStatisticsAtExit PrintMemoryMapAtExit PrintVMInfoAtExit ProfileExceptionHandlers "
    "ReduceAllocationMerges ReplayCompiles ReplayIgnoreInitErrors ReplayReduce "
    "ShenandoahAllowOldMarkingPreemption ShenandoahCardBarrier ShenandoahGenerationalAdaptiveTenuring "
    "ShenandoahGenerationalCensusAtEvac ShenandoahGenerationalCensusIgnoreOlderCohorts ShowCarrierFrames "
    "SkipTier2IfPossible StressIncrementalInlining StressMacroExpansion StressSecondarySupers "
    "StressUnstableIfTraps TraceDeoptimization UseAPX UseChaCha20Intrinsics UseCompactObjectHeaders "
    "UseGraalJIT UseIntPolyIntrinsics UseMadvPopulateWrite UseObjectMonitorTable UsePoly1305Intrinsics "
    "UseSecondarySupersCache UseSecondarySupersTable UseStoreStoreForCtor UseSystemMemoryBarrier "
    "UseThreadsLockThrottleLock UseVectorizedHashCodeIntrinsic VMContinuations VerifySecondarySupers "
    "ZBufferStoreBarriers ZCollectionIntervalOnly ZGenerational ZStressFastMediumPageAllocation "
    "ZUseMediumPageSizeRange ZVerifyRemembered ";
constexpr std::string_view settings = " "
    "AOTCache AOTCacheOutput AOTCodeMaxSize AOTConfiguration AOTMode AbortVMOnSafepointTimeoutDelay "
    "AutoVectorizationOverrideProfitability CodeEntryAlignment FullGCHeapDumpLimit "
    "G1NumCardsCostSampleThreshold G1NumCodeRootsCostSampleThreshold G1NumCollectionsKeepPinned "
    "G1OldCSetGroupSize G1RemSetArrayOfCardsEntries G1RemSetCoarsenHowlBitmapToHowlFullPercent "
    "G1RemSetCoarsenHowlToFullPercent G1RemSetFreeMemoryKeepExcessRatio "
    "G1RemSetFreeMemoryRescheduleDelayMillis G1RemSetFreeMemoryStepDurationMillis G1RemSetHowlMaxNumBuckets "
    "G1RemSetHowlNumBuckets G1RestoreRetainedRegionChunksPerWorker G1RetainRegionLiveThresholdPercent "
    "GCCardSizeInBytes InlineFrequencyRatio JVMCICompilerIdleDelay JVMCINativeLibraryErrorFile "
    "JVMCINativeLibraryThreadFraction JVMCIThreadsPerNativeLibraryRuntime LightweightFastLockingSpins "
    "LockingMode LogClassLoadingCauseFor MallocLimit MinInlineFrequencyRatio ReplaySuppressInitializers "
    "ServiceThreadCleanupInterval ShenandoahAgingCyclePeriod ShenandoahCoalesceChance "
    "ShenandoahDoNotIgnoreGrowthAfterYoungCycles ShenandoahExpediteMixedThreshold "
    "ShenandoahExpeditePromotionsThreshold ShenandoahGenerationalHumongousReserve "
    "ShenandoahGenerationalMaxTenuringAge ShenandoahGenerationalMinTenuringAge "
    "ShenandoahGenerationalTenuringCohortPopulationThreshold "
    "ShenandoahGenerationalTenuringMortalityRateThreshold ShenandoahGuaranteedOldGCInterval "
    "ShenandoahGuaranteedYoungGCInterval ShenandoahIgnoreGarbageThreshold "
    "ShenandoahIgnoreOldGrowthBelowPercentage ShenandoahMaxYoungPercentage ShenandoahMinOldGenGrowthPercent "
    "ShenandoahMinYoungPercentage ShenandoahMinimumOldTimeMs ShenandoahNoProgressThreshold "
    "ShenandoahOldCompactionReserve ShenandoahOldEvacRatioPercent ShenandoahOldEvacWaste "
    "ShenandoahOldGarbageThreshold ShenandoahPromoEvacWaste SuperWordAutomaticAlignment "
    "SuperWordStoreToLoadForwardingFailureDetection Tier0ProfileDelayFactor Tier2ProfileDelayFactor "
    "TypeProfileSubTypeCheckCommonThreshold UserThreadWaitAttemptsAtExit VerifyConstraintCasts "
    "X86ICacheSync ZCollectionIntervalMajor ZCollectionIntervalMinor ZIndexDistributorStrategy "
    "ZOldGCThreads ZTenuringThreshold ZYoungCompactionLimit ZYoungGCThreads ";
}  // namespace fermata::vm::jdk_25
// clang-format on
