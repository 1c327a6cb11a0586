package embedded

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/nbd-wtf/go-nostr"
)

type record struct {
	*nostr.Event
	arrival int
}

func olderFirst(a, b record) int {
	return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.arrival, b.arrival))
}

// term names an index: the events with one id, address, kind, author or tag value. The zero term lists all.
type term struct{ field, value string }

// store keeps events in indexes that are sorted by olderFirst.
type store struct {
	indexes  map[term][]record
	arrivals int
}

func newStore() store { return store{indexes: map[term][]record{}} }

// address is what a newer event replaces, or empty for an event that stays.
func address(event *nostr.Event) string {
	switch {
	case event.IsAddressable():
		return fmt.Sprintf("%d:%s:%s", event.Kind, event.PubKey, event.Tags.GetD())
	case event.IsReplaceable():
		return fmt.Sprintf("%d:%s:", event.Kind, event.PubKey)
	}
	return ""
}

func isIndexed(tag nostr.Tag) bool { return len(tag) > 1 && len(tag[0]) == 1 }

func terms(event *nostr.Event) []term {
	all := []term{{}, {"id", event.ID}, {"kind", strconv.Itoa(event.Kind)}, {"author", event.PubKey}}
	if address := address(event); address != "" {
		all = append(all, term{"address", address})
	}
	for _, tag := range event.Tags {
		if isIndexed(tag) && !slices.Contains(all, term{tag[0], tag[1]}) {
			all = append(all, term{tag[0], tag[1]})
		}
	}
	return all
}

func (s *store) withID(id string) *nostr.Event { return s.first(term{"id", id}).Event }

func (s *store) at(address string) *nostr.Event { return s.first(term{"address", address}).Event }

func (s *store) first(t term) record {
	if index := s.indexes[t]; len(index) > 0 {
		return index[0]
	}
	return record{}
}

// add stores an event in place of any other with its id or address.
func (s *store) add(event *nostr.Event) {
	s.remove(s.withID(event.ID))
	s.remove(s.at(address(event)))
	s.arrivals++
	added := record{event, s.arrivals}
	for _, t := range terms(event) {
		i, _ := slices.BinarySearchFunc(s.indexes[t], added, olderFirst)
		s.indexes[t] = slices.Insert(s.indexes[t], i, added)
	}
}

// remove takes a stored event, or nil.
func (s *store) remove(event *nostr.Event) {
	if event == nil {
		return
	}
	removed := s.first(term{"id", event.ID})
	for _, t := range terms(event) {
		i, _ := slices.BinarySearchFunc(s.indexes[t], removed, olderFirst)
		if s.indexes[t] = slices.Delete(s.indexes[t], i, i+1); len(s.indexes[t]) == 0 {
			delete(s.indexes, t)
		}
	}
}

// find returns the newest visible matches, newest first.
func (s *store) find(filter nostr.Filter, visible func(*nostr.Event) bool) []*nostr.Event {
	if filter.LimitZero {
		return nil
	}
	limit := cmp.Or(max(filter.Limit, 0), math.MaxInt)
	var found []record
	for _, index := range s.narrowest(filter) {
		for i, matches := len(index)-1, 0; i >= 0 && matches < limit; i-- {
			if filter.Matches(index[i].Event) && visible(index[i].Event) {
				found = append(found, index[i])
				matches++
			}
		}
	}
	slices.SortFunc(found, func(a, b record) int { return olderFirst(b, a) })
	found = slices.Compact(found)
	events := make([]*nostr.Event, min(limit, len(found)))
	for i := range events {
		events[i] = found[i].Event
	}
	return events
}

// narrowest picks the field of the filter that leaves the fewest events to look at.
func (s *store) narrowest(filter nostr.Filter) [][]record {
	fields := map[string][]string{"": {""}, "id": filter.IDs, "author": filter.Authors}
	for _, kind := range filter.Kinds {
		fields["kind"] = append(fields["kind"], strconv.Itoa(kind))
	}
	for name, values := range filter.Tags {
		if len(name) == 1 {
			fields[name] = values
		}
	}
	var best [][]record
	fewest := math.MaxInt
	for field, values := range fields {
		indexes, size := make([][]record, len(values)), 0
		for i, value := range values {
			indexes[i] = between(s.indexes[term{field, value}], filter.Since, filter.Until)
			size += len(indexes[i])
		}
		if len(values) > 0 && size < fewest {
			best, fewest = indexes, size
		}
	}
	return best
}

func between(index []record, since, until *nostr.Timestamp) []record {
	if until != nil {
		index = index[:sort.Search(len(index), func(i int) bool { return index[i].CreatedAt > *until })]
	}
	if since != nil {
		index = index[sort.Search(len(index), func(i int) bool { return index[i].CreatedAt >= *since }):]
	}
	return index
}
