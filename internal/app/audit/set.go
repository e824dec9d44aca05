// Package audit finds repeated IDs among very many, at eight bytes an ID.
package audit

import (
	"container/heap"
	"fmt"
	"iter"
	"slices"
)

const (
	// MaxIDs is the most IDs that a Set takes: 8 GB of them.
	MaxIDs = 1_000_000_000

	// A Set grows by a chunk at a time, where one slice would double and copy.
	chunkIDs = 1 << 19
)

// A Set collects IDs and keeps the repeats. The zero value is empty.
type Set struct {
	chunks [][]uint64
	count  int64
}

// Add adds an ID. It fails only when the Set is full.
func (s *Set) Add(id uint64) error {
	if s.count == MaxIDs {
		return fmt.Errorf("more than %d IDs; audit one range of IDs at a time", MaxIDs)
	}
	if s.count%chunkIDs == 0 {
		s.chunks = append(s.chunks, make([]uint64, 0, chunkIDs))
	}
	last := &s.chunks[len(s.chunks)-1]
	*last = append(*last, id)
	s.count++
	return nil
}

// counts yields each different ID, in rising order, with how often it was added.
func (s *Set) counts() iter.Seq2[uint64, int64] {
	return func(yield func(uint64, int64) bool) {
		for _, chunk := range s.chunks {
			slices.Sort(chunk)
		}
		rest := chunkHeap(slices.Clone(s.chunks))
		heap.Init(&rest)
		for len(rest) > 0 {
			id, count := rest[0][0], int64(0)
			for ; len(rest) > 0 && rest[0][0] == id; count++ {
				if rest[0] = rest[0][1:]; len(rest[0]) == 0 {
					heap.Pop(&rest)
				} else {
					heap.Fix(&rest, 0)
				}
			}
			if !yield(id, count) {
				return
			}
		}
	}
}

// A chunkHeap orders sorted chunks by their first ID.
type chunkHeap [][]uint64

func (h chunkHeap) Len() int           { return len(h) }
func (h chunkHeap) Less(i, j int) bool { return h[i][0] < h[j][0] }
func (h chunkHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *chunkHeap) Push(chunk any)    { *h = append(*h, chunk.([]uint64)) }

func (h *chunkHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
