package runbook

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/whylag/whylag/model/text"
)

const (
	// longestName is in characters, as drawn.
	longestName = 150
	// longestBlock is Slack's limit on the characters in a section.
	longestBlock = 3000
)

// post is an Event that is also a Slack message. Slack shows the block, which is plain text. Its
// notifications, and chats that only imitate its webhooks, show Text.
type post struct {
	Event
	Text        string  `json:"text"`
	Blocks      []block `json:"blocks"`
	UnfurlLinks bool    `json:"unfurl_links"`
	UnfurlMedia bool    `json:"unfurl_media"`
}

type block struct {
	Type string    `json:"type"`
	Text plainText `json:"text"`
}

type plainText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

func newPost(e Event) post {
	text := e.text
	if e.Cluster != "" && e.Cluster != DefaultCluster {
		text = slices.Concat(named(e.Cluster), words(": "), text)
	}
	plain := []rune(chatText(text, ""))
	return post{
		Event: e, Text: chatText(text, "`"),
		Blocks: []block{{"section", plainText{Type: "plain_text", Text: string(plain[:min(len(plain), longestBlock)])}}},
	}
}

// DefaultCluster is the name of a cluster that the user has not named.
const DefaultCluster = "default"

// chatText puts each name between quotes, which it cannot close.
func chatText(sentence text.Text, quote string) string {
	var out strings.Builder
	for _, span := range sentence {
		if span.Kind != text.SpanName && span.Kind != text.SpanHost {
			out.WriteString(text.Text{span}.String())
		} else if span.String != "" {
			out.WriteString(quote + inert(span.String) + quote)
		}
	}
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(out.String())
}

// inert spells out each character with which a name could make a mention, a link, markup or a new
// line. A colon stays only before a space or a port.
func inert(name string) string {
	var out strings.Builder
	runes, drawn := []rune(name), 0
	for i, r := range runes {
		if drawn >= longestName {
			return out.String() + "…"
		}
		harmless := unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(` -_.,/()=+'"%?>`, r) ||
			(r == ':' && i+1 < len(runes) && (runes[i+1] == ' ' || unicode.IsDigit(runes[i+1])))
		piece := string(r)
		if !harmless {
			piece = fmt.Sprintf(`\u%04x`, r)
			drawn += len(piece) - 1
		}
		drawn++
		out.WriteString(piece)
	}
	return out.String()
}
