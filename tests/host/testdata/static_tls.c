// A library that takes SIZE bytes of the room that libc keeps for static TLS.
static __thread char block[SIZE] __attribute__((tls_model("initial-exec"), aligned(1)));

char *block_of_this_thread(void)
{
	return block;
}
