#include <stdio.h>

int run(int kind);
char *takeTrail(void);

int main(void)
{
	for (int kind = 0; kind < 4; kind++) {
		const int result = run(kind);
		printf("%s= %d\n", takeTrail(), result);
	}
	return 0;
}
