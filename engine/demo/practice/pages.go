package practice

import (
	"cmp"
	"context"
	"embed"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

//go:embed web
var web embed.FS

const (
	agentsPath  = "/c/agents"
	maxForm     = 1 << 20
	pairingWait = 10 * time.Second
)

// pages serves the website at the real one's routes.
type pages struct {
	*Site
	templates *template.Template
}

// view is what a template gets. Each page fills in its own part.
type view struct {
	Language lang.Language
	Words    map[string]string
	Problem  string
	Groups   []Group
	Agents   []Agent
	Agent    Agent
	Saved    bool
	Chat     chat
}

func (s *Site) routes() http.Handler {
	p := pages{s, template.Must(template.New("").Option("missingkey=error").Funcs(template.FuncMap{
		"groupPath": s.groupPath, "presence": s.Presence, "hasGroup": hasGroup,
	}).ParseFS(web, "web/*.html"))}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/agent-config", s.serveAgentConfig)
	mux.HandleFunc("GET /api/config", s.serveConfig)
	mux.HandleFunc("GET /v1/models", serveModels)
	mux.HandleFunc("POST /v1/chat/completions", s.serveCompletion)
	mux.Handle("GET /web/", http.FileServerFS(web))
	mux.Handle("GET /{$}", http.RedirectHandler(agentsPath, http.StatusSeeOther))
	mux.HandleFunc("GET /agents/connect", func(w http.ResponseWriter, r *http.Request) { p.render(w, r, "connect", view{}, nil) })
	mux.HandleFunc("POST /agents/connect", p.connect)
	mux.HandleFunc("GET "+agentsPath, func(w http.ResponseWriter, r *http.Request) { p.list(w, r, nil) })
	mux.HandleFunc("GET "+agentsPath+"/{key}", p.edit)
	mux.HandleFunc("POST "+agentsPath+"/{key}", p.save)
	mux.HandleFunc("GET /groups/{address}", p.showChat)
	mux.HandleFunc("POST /groups/{address}", p.showChat)
	return http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, maxForm))
}

func languageOf(r *http.Request) lang.Language {
	_, index := language.MatchStrings(language.NewMatcher([]language.Tag{language.English, language.German}), r.Header.Get("Accept-Language"))
	return []lang.Language{lang.English, lang.German}[index]
}

func (p pages) render(w http.ResponseWriter, r *http.Request, page string, v view, problem error) {
	v.Language, v.Groups = languageOf(r), p.allGroups()
	v.Words = words(v.Language)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'self'; form-action 'self'; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-store")
	if problem != nil {
		v.Problem = v.Language.Explain(problem)
		w.WriteHeader(http.StatusBadRequest)
	}
	if err := p.templates.ExecuteTemplate(w, page, v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func (p pages) list(w http.ResponseWriter, r *http.Request, problem error) {
	p.render(w, r, "agents", view{Agents: p.Agents()}, problem)
}

func (p pages) connect(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), pairingWait)
	defer cancel()
	agent, err := p.Pair(ctx, r.PostFormValue("link"))
	if err != nil {
		p.list(w, r, err)
		return
	}
	http.Redirect(w, r, agentsPath+"/new?agent="+string(agent), http.StatusSeeOther) //nolint:gosec // the key is hex
}

// editorView is the form for the agent in the address: as saved, or else with the defaults.
func (p pages) editorView(r *http.Request) (view, error) {
	key, err := ident.ParsePubKey(cmp.Or(r.URL.Query().Get("agent"), r.PathValue("key")))
	for _, agent := range p.Agents() {
		if agent.PubKey == key {
			return view{Agent: agent, Saved: true}, err
		}
	}
	return view{Agent: Agent{PubKey: key, Runtime: runtimes.OwnKey, RespondTo: OwnerOnly, Groups: []Group{p.Class}}}, err
}

func (p pages) edit(w http.ResponseWriter, r *http.Request) {
	v, err := p.editorView(r)
	if err != nil {
		p.list(w, r, err)
		return
	}
	p.render(w, r, "editor", v, nil)
}

func (p pages) save(w http.ResponseWriter, r *http.Request) {
	v, err := p.editorView(r)
	if err = cmp.Or(err, r.ParseForm()); err != nil {
		p.list(w, r, err)
		return
	}
	v.Agent.Name, v.Agent.Instructions = typed(r, "name"), typed(r, "instructions")
	v.Agent.Runtime, v.Agent.RespondTo = runtimes.Name(typed(r, "runtime")), Audience(typed(r, "respond_to"))
	v.Agent.Groups = slices.DeleteFunc(p.allGroups(), func(group Group) bool { return !slices.Contains(r.PostForm["group"], group.ID) })
	switch {
	case r.PostForm.Has("remove"):
		err = p.Remove(v.Agent.PubKey)
	case v.Agent.Name == "":
		err = lang.T("Give the agent a name.")
	default:
		err = relayProblem(p.Save(v.Agent))
	}
	if err != nil {
		p.render(w, r, "editor", v, err)
		return
	}
	http.Redirect(w, r, agentsPath, http.StatusSeeOther)
}

// typed is a form field without the spaces around it and the browser's line ends.
func typed(r *http.Request, field string) string {
	return strings.TrimSpace(strings.ReplaceAll(r.PostFormValue(field), "\r\n", "\n"))
}

func relayProblem(err error) error {
	if err == nil {
		return nil
	}
	return lang.T("The relay did not take this (%v).", err)
}
