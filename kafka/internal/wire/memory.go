package wire

import (
	"sync"
	"time"
)

// A refused login is tried again after a pause that doubles. Each try is a line in the broker's log,
// and may count towards locking the account.
const (
	firstLoginPause   = time.Second
	longestLoginPause = 30 * time.Second
)

// Memory is what all the connections of a Reader have learnt about each address.
type Memory struct {
	mu       sync.Mutex
	familiar map[string]bool // Given by the user, or connected to before.
	served   map[string]bool // Has answered a request, so the security settings fit it.
	refusals map[string]loginRefusal
	fastest  map[string]time.Duration

	buffers sync.Pool // Shared, so that an idle connection holds none.
}

type loginRefusal struct {
	fault        *Fault
	pause, until time.Duration
}

// NewMemory takes the addresses that the user gave.
func NewMemory(bootstrap []string) *Memory {
	m := &Memory{familiar: map[string]bool{}, served: map[string]bool{}, refusals: map[string]loginRefusal{}, fastest: map[string]time.Duration{}}
	for _, address := range bootstrap {
		m.familiar[address] = true
	}
	return m
}

func (m *Memory) reached(address string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.familiar[address] = true
}

func (m *Memory) isFamiliar(address string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.familiar[address]
}

func (m *Memory) answered(address string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.served[address] = true
	delete(m.refusals, address)
}

func (m *Memory) timed(address string, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if fastest, known := m.fastest[address]; !known || took < fastest {
		m.fastest[address] = took
	}
}

func (m *Memory) fastestReply(address string) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.fastest[address]
}

func (m *Memory) hasAnswered(address string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.served[address]
}

func (m *Memory) refused(address string, fault *Fault, now time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if last := m.refusals[address]; now >= last.until { // Lanes that fail side by side count once.
		pause := min(max(2*last.pause, firstLoginPause), longestLoginPause)
		m.refusals[address] = loginRefusal{fault, pause, now + pause}
	}
}

// standingRefusal is nil once the login may be tried again.
func (m *Memory) standingRefusal(address string, now time.Duration) *Fault {
	m.mu.Lock()
	defer m.mu.Unlock()
	if last := m.refusals[address]; now < last.until {
		return last.fault
	}
	return nil
}

func (m *Memory) borrowBuffer() *[]byte {
	if buffer, ok := m.buffers.Get().(*[]byte); ok {
		return buffer
	}
	return new([]byte)
}

func (m *Memory) returnBuffer(buffer *[]byte) { m.buffers.Put(buffer) }
