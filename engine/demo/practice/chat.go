package practice

import (
	"cmp"
	"encoding/json"
	"html/template"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/nbd-wtf/go-nostr"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

const chatRows = 100

type chat struct {
	Group    Group
	Speaker  string // "teacher" or "pupil"
	Speakers map[string]string
	Timeline []row
	Thread   []row
	Draft    string // what could not be sent
	InThread bool   // where the draft was typed
}

type row struct {
	ID, Author, Badge, Time, Reactions string
	Body                               template.HTML
	Replies                            int
}

// showChat shows a group with the thread of ?message=, and takes a post to either.
func (p pages) showChat(w http.ResponseWriter, r *http.Request) {
	address := r.PathValue("address")
	group, ok := p.group(cmp.Or(r.URL.Query().Get("channel"), address[strings.LastIndex(address, "'")+1:]))
	if !ok {
		p.list(w, r, lang.T("There is no such group on this site."))
		return
	}
	speaker, v := p.Teacher, view{Chat: chat{
		Group: group, Speaker: "teacher", Speakers: map[string]string{"teacher": p.Teacher.Name, "pupil": p.Pupil.Name},
	}}
	if r.FormValue("as") == "pupil" {
		speaker, v.Chat.Speaker = p.Pupil, "pupil"
	}
	v.Agents = slices.DeleteFunc(p.Agents(), func(agent Agent) bool { return !hasGroup(agent.Groups, group.ID) })
	var err error
	if r.Method == http.MethodPost {
		var sent nostr.Event
		if sent, err = p.send(r, speaker, v); err == nil {
			query := url.Values{"as": {v.Chat.Speaker}, "message": {threadOf(sent)}}
			http.Redirect(w, r, p.groupPath(group)+"?"+query.Encode(), http.StatusSeeOther)
			return
		}
		v.Chat.Draft, v.Chat.InThread = typed(r, "text"), r.PostForm.Has("thread")
	}
	v.Chat.Timeline, v.Chat.Thread = p.rows(languageOf(r), group, r.URL.Query().Get("message"))
	p.render(w, r, "chat", v, err)
}

func (p pages) send(r *http.Request, speaker *Person, v view) (sent nostr.Event, err error) {
	if err := r.ParseForm(); err != nil {
		return sent, err
	}
	text := typed(r, "text")
	if text == "" {
		return sent, lang.T("Write a message first.")
	}
	for _, agent := range v.Agents {
		byName := regexp.MustCompile(`(?i)@` + regexp.QuoteMeta(agent.Name) + `($|[^\pL\pN])`)
		text = byName.ReplaceAllString(text, Mention(agent.PubKey)+"$1")
		if typed(r, "mention") == string(agent.PubKey) && !strings.Contains(text, Mention(agent.PubKey)) {
			text = Mention(agent.PubKey) + " " + text
		}
	}
	if root := p.Relay.Query(nostr.Filter{IDs: []string{typed(r, "thread")}}); len(root) > 0 {
		sent, err = speaker.Reply(root[0], text)
	} else {
		sent, err = speaker.Say(v.Chat.Group, text)
	}
	return sent, relayProblem(err)
}

// rows folds replies out of the timeline, as the website does, and unfolds the thread of one message.
func (p pages) rows(l lang.Language, group Group, open string) (timeline, thread []row) {
	messages := p.Relay.Query(nostr.Filter{
		Kinds: []int{nostr.KindSimpleGroupChatMessage}, Tags: nostr.TagMap{"h": {group.ID}}, Limit: chatRows,
	})
	roots, sizes := map[string]string{}, map[string]int{}
	for _, message := range messages {
		root := cmp.Or(roots[threadOf(message)], message.ID)
		roots[message.ID] = root
		sizes[root]++
	}
	markdown := chatMarkdown()
	for _, message := range messages {
		shown := p.row(markdown, message)
		if len(p.Relay.Query(nostr.Filter{Kinds: []int{kindRecord}, Tags: nostr.TagMap{"d": {message.PubKey}}})) > 0 {
			shown.Badge = l.T("Agent")
		}
		if roots[message.ID] == roots[open] {
			thread = append(thread, shown)
		}
		if size := sizes[message.ID]; size > 0 {
			shown.Replies = size - 1
			timeline = append(timeline, shown)
		}
	}
	return timeline, thread
}

func (p pages) row(markdown goldmark.Markdown, message nostr.Event) row {
	text := mentionPattern.ReplaceAllStringFunc(message.Content, func(mention string) string {
		if key, err := ident.ParsePubKey(mention); err == nil {
			return "@" + p.nameOf(key)
		}
		return mention
	})
	var body, reactions strings.Builder
	_ = markdown.Convert([]byte(text), &body) // fails only if the writer does
	for _, reaction := range p.Relay.Query(nostr.Filter{Kinds: []int{nostr.KindReaction}, Tags: nostr.TagMap{"e": {message.ID}}}) {
		reactions.WriteString(reaction.Content)
	}
	return row{
		ID: message.ID, Author: p.nameOf(ident.PubKey(message.PubKey)), Time: message.CreatedAt.Time().Format("15:04"),
		Body:      template.HTML(body.String()), //nolint:gosec // chatMarkdown escapes HTML and drops unsafe links
		Reactions: reactions.String(),
	}
}

func (p pages) nameOf(key ident.PubKey) string {
	var known profile
	for _, event := range p.Relay.Query(nostr.Filter{Kinds: []int{nostr.KindProfileMetadata}, Authors: []string{string(key)}}) {
		_ = json.Unmarshal([]byte(event.Content), &known) // the key stands in for a name that cannot be read
	}
	return cmp.Or(known.Name, key.Short())
}

// chatMarkdown renders what the website's chat does. Headings, rules and HTML have no parser, so they show as typed.
func chatMarkdown() goldmark.Markdown {
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(
				util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
				util.Prioritized(parser.NewFencedCodeBlockParser(), 700), util.Prioritized(parser.NewBlockquoteParser(), 800),
				util.Prioritized(parser.NewParagraphParser(), 1000)),
			parser.WithInlineParsers(
				util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
				util.Prioritized(parser.NewEmphasisParser(), 500)))),
		goldmark.WithExtensions(extension.Table, extension.Strikethrough),
		goldmark.WithRendererOptions(html.WithHardWraps()))
}
