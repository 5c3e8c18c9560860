package cachestore

import (
	"time"

	"clmux/internal/files"
)

// patience bounds the wait for the lock. Its holder may be stopped, as by Ctrl+Z or a debugger, and that must not
// stop other programs. Giving up only costs another build from source.
const patience = time.Second

// lock waits for the writers' lock. After one wait in vain it does not wait again until it has had the lock.
func (s *Store) lock(usage files.PrivateFile) error {
	for start := time.Now(); ; files.PauseForLock() {
		if isLocked, err := usage.TryLock(); isLocked || err != nil {
			s.isStuck.Store(false)
			return err
		}
		if s.isStuck.Load() || time.Since(start) > patience {
			s.isStuck.Store(true)
			return ErrBusy
		}
	}
}
