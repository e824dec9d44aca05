package respapi

import (
	"bufio"
	"bytes"
)

// maxQueueBytes holds about 30,000 INCRs of a short key.
const maxQueueBytes = 1 << 20

// A queue holds the commands between MULTI and EXEC, in the wire format. Some
// clients wrap every pipeline in those two.
type queue struct {
	encoded bytes.Buffer
	encoder writer
	count   int
	spoiled bool // a command was refused, so none will run
}

func (s *session) multi([][]byte) {
	if s.queue != nil {
		s.out.errorf("ERR", "MULTI calls can not be nested")
		return
	}
	s.queue = new(queue)
	s.queue.encoder.Writer = bufio.NewWriterSize(&s.queue.encoded, 64)
	s.out.status("OK")
}

func (s *session) enqueue(args [][]byte) {
	q := s.queue
	if q.encoded.Len() >= maxQueueBytes {
		q.spoiled = true
		s.out.errorf("ERR", "a MULTI holds at most %d bytes of commands: send fewer, or take many IDs with INCRBY", maxQueueBytes)
		return
	}
	q.encoder.array(len(args))
	for _, arg := range args {
		q.encoder.bulk(string(arg))
	}
	q.encoder.Flush()
	q.count++
	s.out.status("QUEUED")
}

func (s *session) exec([][]byte) {
	q := s.queue
	s.queue = nil
	switch {
	case q == nil:
		s.out.errorf("ERR", "EXEC without MULTI")
	case q.spoiled:
		s.out.errorf("EXECABORT", "no command was run, because one was refused after MULTI")
	default:
		s.out.array(q.count)
		s.running = newReader(&q.encoded)
		for args, err := s.running.read(); err == nil && s.writeErr == nil; args, err = s.running.read() {
			s.handle(args)
		}
		s.running = s.in
	}
}

func (s *session) discard([][]byte) {
	if s.queue == nil {
		s.out.errorf("ERR", "DISCARD without MULTI")
		return
	}
	s.queue = nil
	s.out.status("OK")
}
