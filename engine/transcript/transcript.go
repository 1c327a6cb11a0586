// Package transcript shows what an agent has stored of a group: its latest messages, an export and statistics.
package transcript

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// Message is a chat message as people read it, with mentions as names.
type Message struct {
	ID          ident.EventID `json:"id"`
	At          time.Time     `json:"time"`
	Author      ident.PubKey  `json:"author"`
	Name        string        `json:"name"` // the author's own claim; it may be empty
	ByAgent     bool          `json:"by_agent"`
	ReplyTo     ident.EventID `json:"reply_to,omitempty"`
	Text        string        `json:"text"`
	Attachments []string      `json:"attachments,omitempty"`
}

// WithAttachments is the text, and a line for each attachment that it does not name.
func (m Message) WithAttachments() string {
	lines := []string{m.Text}
	for _, address := range m.Attachments {
		if !strings.Contains(m.Text, address) {
			lines = append(lines, address)
		}
	}
	return strings.Join(lines, "\n")
}

// Who names an author with the start of their key, since anyone can take any name.
func Who(name string, key ident.PubKey) string {
	if name == "" {
		return key.Short()
	}
	return name + " (" + key.Short() + ")"
}

// Transcript is one agent's copy of one group.
type Transcript struct {
	db     *history.DB
	group  history.GroupID
	people map[ident.PubKey]history.Person
}

// Open finds the copy, which is empty if the agent has none.
func Open(db *history.DB, agent ident.PubKey, agentName string, address history.Address) (Transcript, error) {
	t := Transcript{db: db}
	err := db.Read(func(tx *history.Tx) {
		t.group = tx.Copy(agent, address)
		t.people = tx.People(t.group)
		t.people[agent] = history.Person{Name: agentName, IsAgent: true}
	})
	return t, err
}

func (t Transcript) nameOf(key ident.PubKey) string { return t.people[key].Name }

// Readable puts names to a stored message.
func Readable(m history.Message, nameOf func(ident.PubKey) string) Message {
	return Message{
		ID: m.ID, At: m.At.Truncate(time.Second), Author: m.Author, Name: nameOf(m.Author), ByAgent: m.ByAgent, ReplyTo: m.Parent,
		Text: prompt.ShowNames(m.Content, nameOf), Attachments: strings.Fields(m.Attachments),
	}
}

// Latest are the last messages, oldest first.
func (t Transcript) Latest(limit int) ([]Message, error) {
	messages := []Message{}
	err := t.db.Read(func(tx *history.Tx) {
		for _, m := range tx.Latest(t.group, limit) {
			messages = append(messages, Readable(m, t.nameOf))
		}
	})
	return messages, err
}

// Stats sum up the stored messages.
type Stats struct {
	Messages     int           `json:"messages"`
	People       []PersonCount `json:"people"` // who wrote most comes first
	Days         []DayCount    `json:"days"`   // those with a message, oldest first
	Answers      int           `json:"answers"`
	ResponseTime *ResponseTime `json:"response_time"` // nil without an answer
}

// PersonCount is how much one person wrote.
type PersonCount struct {
	PubKey   ident.PubKey `json:"pubkey"`
	Name     string       `json:"name"`
	Messages int          `json:"messages"`
}

// DayCount is how much was written on one local day.
type DayCount struct {
	Date     string `json:"date"`
	Messages int    `json:"messages"`
}

// ResponseTime is how long questions waited for the agent's answer, in seconds.
type ResponseTime struct {
	Median  float64 `json:"median_seconds"`
	Longest float64 `json:"longest_seconds"`
}

// Stats counts the messages.
func (t Transcript) Stats() (Stats, error) {
	byPerson, byDay := map[ident.PubKey]int{}, map[string]int{}
	var times []time.Duration
	err := t.db.Read(func(tx *history.Tx) {
		tx.EachPost(t.group, func(author ident.PubKey, at time.Time) {
			byPerson[author]++
			byDay[at.Format(time.DateOnly)]++
		})
		times = tx.AnswerTimes(t.group)
	})
	stats := Stats{People: []PersonCount{}, Days: []DayCount{}, Answers: len(times)}
	for key, count := range byPerson {
		stats.Messages += count
		stats.People = append(stats.People, PersonCount{key, t.nameOf(key), count})
	}
	for date, count := range byDay {
		stats.Days = append(stats.Days, DayCount{date, count})
	}
	slices.SortFunc(stats.People, func(a, b PersonCount) int { return cmp.Or(b.Messages-a.Messages, cmp.Compare(a.PubKey, b.PubKey)) })
	slices.SortFunc(stats.Days, func(a, b DayCount) int { return cmp.Compare(a.Date, b.Date) })
	if n := len(times); n > 0 {
		slices.Sort(times)
		stats.ResponseTime = &ResponseTime{Median: ((times[(n-1)/2] + times[n/2]) / 2).Seconds(), Longest: times[n-1].Seconds()}
	}
	return stats, err
}
