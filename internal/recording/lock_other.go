//go:build !unix

package recording

import "os"

// tryLock takes no lock: Windows itself refuses to move a file that is open.
func tryLock(*os.File) bool { return true }
