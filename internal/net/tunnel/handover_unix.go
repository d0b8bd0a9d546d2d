//go:build unix

package tunnel

import (
	"net"
	"os"
	"syscall"
)

const supported = true

// handOver makes a pair of sockets, gives one to ssh and returns the other.
func handOver(control *net.UnixConn) (net.Conn, error) {
	syscall.ForkLock.RLock() // No child that starts meanwhile may inherit them.
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours := os.NewFile(uintptr(pair[0]), "ssh")
	defer func() { _, _ = ours.Close(), syscall.Close(pair[1]) }()
	if _, _, err := control.WriteMsgUnix([]byte{0}, syscall.UnixRights(pair[1]), nil); err != nil {
		return nil, err
	}
	return net.FileConn(ours)
}
