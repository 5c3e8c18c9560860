// Edits its own view of the registry until its input ends, and answers each edit with the error code.
// An edit is four numbers, and then the key, the value's name and its data. REG_NONE removes the key.
#include "display.h"

#include <stdlib.h>

static void *receive(DWORD size)
{
	char *bytes = malloc(size + 1);
	for (DWORD done = 0, got; done < size; done += got) {
		if (!ReadFile(GetStdHandle(STD_INPUT_HANDLE), bytes + done, size - done, &got, NULL) || !got) ExitProcess(0);
	}
	return bytes;
}

int main(void)
{
	start_the_display();
	for (;;) {
		struct {
			DWORD type, key_size, name_size, data_size;
		} *edit = receive(sizeof *edit);
		void *key = receive(edit->key_size), *name = receive(edit->name_size), *data = receive(edit->data_size);
		LSTATUS status = edit->type == REG_NONE ? RegDeleteTreeW(HKEY_LOCAL_MACHINE, key) : RegSetKeyValueW(HKEY_LOCAL_MACHINE, key, name, edit->type, data, edit->data_size);
		if (status == ERROR_FILE_NOT_FOUND && edit->type == REG_NONE) status = ERROR_SUCCESS;
		WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), &status, sizeof status, &(DWORD){0}, NULL);
		free(edit), free(key), free(name), free(data);
	}
}
