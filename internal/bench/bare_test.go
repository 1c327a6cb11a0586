//go:build bench

package bench

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

const bareCommand = "bare-loop"

// TestMain turns the test binary into the bare loop on request, so that it is a separate process like the app.
func TestMain(m *testing.M) {
	if len(os.Args) == 6 && os.Args[1] == bareCommand {
		fmt.Fprintln(os.Stderr, bareLoop(context.Background(), os.Args[2], os.Args[3], os.Args[4], os.Args[5]))
		os.Exit(1)
	}
	m.Run()
}

// bareLoop is the least that an agent can do: verify a mention, call the model, sign and post.
func bareLoop(ctx context.Context, relayURL, modelURL, group, secret string) error {
	socket, _, err := websocket.Dial(ctx, relayURL, nil)
	if err != nil {
		return err
	}
	key, _ := nostr.GetPublicKey(secret)
	mentions := nostr.Filter{Kinds: []int{9}, Tags: nostr.TagMap{"h": {group}, "p": {key}}}
	send := func(message json.Marshaler) error {
		frame, err := message.MarshalJSON()
		return errors.Join(err, socket.Write(ctx, websocket.MessageText, frame))
	}
	for err = send(nostr.ReqEnvelope{SubscriptionID: "mentions", Filters: nostr.Filters{mentions}}); err == nil; {
		var frame []byte
		_, frame, err = socket.Read(ctx)
		mention, ok := nostr.ParseMessage(frame).(*nostr.EventEnvelope)
		if !ok || mention.GetID() != mention.ID {
			continue
		}
		if signed, _ := mention.CheckSignature(); !signed {
			continue
		}
		reply := nostr.Event{Kind: 9, CreatedAt: nostr.Now(), Tags: nostr.Tags{{"h", group}, {"e", mention.ID, "", "reply"}, {"p", mention.PubKey}}}
		reply.Content, err = complete(modelURL, mention.Content)
		err = errors.Join(err, reply.Sign(secret), send(nostr.EventEnvelope{Event: reply}))
	}
	return err
}

func complete(modelURL, question string) (answer string, err error) {
	quoted, _ := json.Marshal(question)
	body := fmt.Sprintf(`{"model":%q,"stream":true,"messages":[{"role":"user","content":%s}]}`, modelmock.Model, quoted)
	response, err := http.Post(modelURL+"/chat/completions", "application/json", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		var chunk struct {
			Choices []struct{ Delta struct{ Content string } }
		}
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok && json.Unmarshal([]byte(data), &chunk) == nil && len(chunk.Choices) > 0 {
			answer += chunk.Choices[0].Delta.Content
		}
	}
	return answer, lines.Err()
}
