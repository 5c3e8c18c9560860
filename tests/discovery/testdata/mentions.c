// Linked into a driver that, like AMD's, reads the registrations, opens libraries and advertises the extension.
const char *const fake_mentions[] __attribute__((visibility("default"))) = {"/etc/OpenCL/vendors/", "OCL_ICD_VENDORS", "dlopen", "cl_khr_icd"};
