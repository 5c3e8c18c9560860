// Stands in for another loader. It counts 99 platforms, and with -DNEWER has one more function.
int clGetPlatformIDs(unsigned room, void *platforms, unsigned *count)
{
	(void)room, (void)platforms;
	*count = 99;
	return 0;
}

#ifdef NEWER
int clCloneKernel(void) { return 0; }
#endif
