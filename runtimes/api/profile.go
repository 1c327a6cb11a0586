package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const lookUpTime = 10 * time.Second

// profile is what is known of a model.
type profile struct {
	runtimes.Abilities
	thinks bool // its reasoning has to be asked for
}

// traits are a model's abilities as providers list them.
type traits struct{ images, pdfs, tools, efforts bool }

func (t traits) profile() profile {
	var p profile
	p.Attachments = []runtimes.AttachmentKind{runtimes.TextFile}
	if t.pdfs {
		p.Attachments = append(p.Attachments, runtimes.PDFFile)
	}
	if t.images {
		p.Attachments = append(p.Attachments, runtimes.ImageFile)
	}
	if t.tools {
		p.Levels = []runtimes.Level{runtimes.ReadOnly, runtimes.AskFirst}
	}
	if t.efforts {
		p.Efforts = []string{"low", "medium", "high"}
	}
	return p
}

// assumed is the profile where the provider says nothing. OpenAI never does, so its models are known by name.
func (r runtime) assumed() profile {
	if r.Provider != runtimes.OpenAI {
		return traits{images: true, pdfs: r.Provider != runtimes.OpenAICompatible, tools: true, efforts: true}.profile()
	}
	name := strings.ToLower(r.Model)
	sees := !containsAny(name, "gpt-3", "o1-mini", "o3-mini") && name != "gpt-4"
	thinks := !containsAny(name, "gpt-3", "gpt-4", "chat")
	p := traits{images: sees, pdfs: sees, tools: true, efforts: thinks}.profile()
	if p.thinks = thinks; thinks && (name == "gpt-5" || strings.HasPrefix(name, "gpt-5-")) {
		p.Efforts = slices.Insert(p.Efforts, 0, "minimal")
	}
	return p
}

type support struct{ Supported bool }

// describedModel is an entry of Anthropic's, OpenRouter's or Ollama's list.
type describedModel struct {
	ID           string
	Owner        string `json:"owned_by"`
	Capabilities json.RawMessage
	Parameters   []string `json:"supported_parameters"`
	Architecture struct {
		Inputs []string `json:"input_modalities"`
	}
}

// profile asks the provider. Whatever fails here shows again, and more clearly, in the model call.
func (r runtime) profile(ctx context.Context) profile {
	if r.Provider == runtimes.OpenAI {
		return r.assumed()
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpTime)
	defer cancel()
	models, _ := list[describedModel](ctx, r)
	for _, model := range models {
		if !model.isNamed(r.Model) {
			continue
		}
		var can struct {
			Images   *support `json:"image_input"`
			PDFs     support  `json:"pdf_input"`
			Effort   support
			Thinking struct{ Types struct{ Adaptive support } }
		}
		switch inputs := model.Architecture.Inputs; {
		case json.Unmarshal(model.Capabilities, &can) == nil && can.Images != nil:
			p := traits{images: can.Images.Supported, pdfs: can.PDFs.Supported, tools: true, efforts: can.Effort.Supported}.profile()
			p.thinks = can.Thinking.Types.Adaptive.Supported
			return p
		case inputs != nil && model.Parameters != nil:
			p := traits{
				images: slices.Contains(inputs, "image"), pdfs: slices.Contains(inputs, "file"),
				tools: slices.Contains(model.Parameters, "tools"), efforts: slices.Contains(model.Parameters, "reasoning"),
			}.profile()
			if p.Efforts != nil {
				p.Efforts = slices.Insert(p.Efforts, 0, "minimal") // OpenRouter picks the model's nearest
			}
			return p
		case model.Owner == "library":
			return r.ollamaProfile(ctx)
		}
	}
	return r.assumed()
}

// isNamed also takes a name without Ollama's tag or Anthropic's date.
func (m describedModel) isNamed(name string) bool {
	rest, ok := strings.CutPrefix(m.ID, name)
	_, dateErr := time.Parse("-20060102", rest)
	return ok && (rest == "" || rest == ":latest" || dateErr == nil)
}

// ollamaProfile matters because Ollama drops an image that its model cannot see, without a word.
func (r runtime) ollamaProfile(ctx context.Context) profile {
	var shown struct{ Capabilities []string }
	_ = r.call(ctx, func(d dialect) error {
		chat, _ := d.(openAI)
		body, _ := json.Marshal(map[string]string{"model": r.Model})
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(chat.address, "v1/")+"api/show", bytes.NewReader(body))
		if err != nil {
			return err
		}
		response, err := transport{r.HTTPClient}.Do(request)
		if err != nil {
			return err
		}
		defer closeBody(response)
		return json.NewDecoder(response.Body).Decode(&shown)
	})
	if shown.Capabilities == nil {
		return r.assumed()
	}
	has := func(name string) bool { return slices.Contains(shown.Capabilities, name) }
	return traits{images: has("vision"), tools: has("tools"), efforts: has("thinking")}.profile()
}
