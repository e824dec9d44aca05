package storeurl

import "golang.org/x/sys/unix"

// unsafeDisk says how the file system of a folder can lose writes, or returns "".
func unsafeDisk(folder string) (string, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(folder, &disk); err != nil {
		return "", err
	}
	switch uint32(disk.Type) {
	case unix.TMPFS_MAGIC, unix.RAMFS_MAGIC:
		return "in memory, and is gone after a reboot", nil
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return "on a network file system, whose locks and syncs may not hold", nil
	}
	return "", nil
}
