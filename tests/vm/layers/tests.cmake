add_vm_test(layers "" ${here}/layers/check ${PROJECT_SOURCE_DIR}/vm)
add_vm_test(layers.broken "" ${here}/layers/check-the-check ${PROJECT_SOURCE_DIR}/vm)
