#include "clmux.h"

#define ICD2_TAG ((uintptr_t)0x4F50454E434C3331)

clmux_thresholds clmux_threshold = {UINTPTR_MAX, UINTPTR_MAX, false};
clmux_known_functions clmux_known[CLMUX_SLOTS];
clmux_shortcut *clmux_shortcuts[CLMUX_SLOTS];
const clmux_fn *clmux_outermost = clmux_routes;

const clmux_shortcut *clmux_find_shortcut(const void *handle, int slot)
{
	const clmux_object *object = handle;
	const clmux_shortcut *shortcut = CLMUX_ACQUIRE(clmux_shortcuts[slot]);
	if ((uintptr_t)object <= clmux_threshold.routes) return object && clmux_threshold.ignores_handles ? shortcut : NULL;
	const clmux_fn *table = object->dispatch;
	const bool is_tagged = (uintptr_t)table > CLMUX_HIGHEST_NULL && table[0] == ICD2_TAG;
	if (is_tagged) table = object->dispatch_data;
	if ((uintptr_t)table <= CLMUX_HIGHEST_NULL) return NULL;
	for (; shortcut; shortcut = shortcut->next) {
		// Dispatch data is read only if it is ours, since another loader frees its own when it is unloaded.
		const bool applies = shortcut->table ? shortcut->table == table : !is_tagged && clmux_can_read(table, slot);
		if (applies && shortcut->entry == table[slot]) break;
	}
	return shortcut;
}
