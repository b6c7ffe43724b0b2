package model

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/must"
)

// A Reply says how to answer one request.
type Reply struct {
	Text      string
	Reasoning string
	Calls     []Call
	// Finish is the finish_reason; by default "tool_calls" or "stop".
	Finish string
	// Cached is how many of the prompt's tokens to report as cached.
	Cached int

	After     time.Duration   // the wait before the first byte
	Hold      <-chan struct{} // if not nil, nothing is sent until it is closed
	Pace      time.Duration   // the wait between chunks
	ChunkSize int             // characters in a chunk; by default 16
	Style     Style
	// KeepAlives is the number of comments, or of blank lines when not streaming, that come first.
	KeepAlives int
	// Pause is a wait between a stream's text and its calls, with a comment every Ping, if that is not 0.
	Pause, Ping time.Duration

	// Status, if 300 or more, makes the reply an error with the message Error.
	Status int
	Error  string
	// Code is that of an error within a stream of /responses; by default "server_error".
	Code string
	// Body, if not empty, is sent as it is in place of any other body.
	Body string
	// RetryAfter, if not 0, is sent as the header retry-after-ms.
	RetryAfter time.Duration
	Header     map[string]string
	Fault      Fault
}

// A Style is a way in which real servers depart from OpenAI's replies. Styles combine as bits.
type Style uint

// The styles, with a server that has each.
const (
	NoIndex          Style = 1 << iota // call deltas have no index (Gemini)
	ZeroIndex                          // parallel calls all have index 0 (some relays)
	NoIDs                              // calls have empty ids (Gemini)
	SameID                             // parallel calls share an id (GLM)
	WholeCalls                         // each call comes in one chunk (Ollama)
	BlankFields                        // later deltas have an empty id and name (DashScope)
	ObjectArguments                    // arguments are an object, not a string
	ContentParts                       // content is an array of parts
	StopAfterCalls                     // a reply with calls ends in "stop" (Gemini)
	ReasoningField                     // thinking is in "reasoning" (Ollama, vLLM)
	ReasoningDetails                   // and also in signed "reasoning_details" (OpenRouter)
	InlineThinking                     // thinking is between tags in the content
	NoUsage                            // no token counts are given
	RunningUsage                       // every chunk has the counts so far
	NoDone                             // the stream ends without [DONE]
	NoStreaming                        // a plain body answers a request for a stream
	Linger                             // the response stays open after its last event
)

func (s Style) has(other Style) bool { return s&other != 0 }

// A Fault is a way to fail after HTTP 200. All but Garbage first send what the
// reply holds, up to where its finish_reason would be; half of it if not streaming.
type Fault int

// The faults. The last three report [Reply.Error], and occur in streams only.
const (
	Garbage    Fault = iota + 1 // bytes that are neither JSON nor events
	Endless                     // more text until the client hangs up
	Stall                       // silence until the client hangs up
	Cut                         // a clean close
	Drop                        // a broken connection
	ErrorData                   // a comment, then data: {"error":…}
	ErrorChunk                  // an ordinary chunk with an error beside its choices (OpenRouter), or response.failed
	ErrorEvent                  // "event: error", then the data (LM Studio)
)

// Tool returns a call of the named tool. It panics if args cannot be JSON.
func Tool(name string, args map[string]any) Call {
	if args == nil {
		args = map[string]any{}
	}
	return Call{Name: name, Arguments: must.JSON(args)}
}

// Replies returns a script that gives the replies in turn, and then repeats the last.
func Replies(replies ...Reply) func(Request) Reply {
	var served atomic.Int64
	return func(Request) Reply { return replies[min(int(served.Add(1)), len(replies))-1] }
}

// NoVision returns llama.cpp's answer when a text-only model is sent an image.
func NoVision() Reply {
	return Reply{Status: http.StatusInternalServerError, Error: "image input is not supported"}
}

// An Overflow is one server's way of refusing a prompt that is too long.
type Overflow int

// The shapes of overflow.
const (
	OverflowOpenAI Overflow = iota
	OverflowDeepSeek
	OverflowOpenRouter
	OverflowDashScope
	OverflowLlamaCpp
	OverflowLMStudio
	OverflowGemini
	OverflowAnthropic
)

// Reply returns the refusal of a prompt of so many tokens.
func (o Overflow) Reply(tokens, window int) Reply {
	refuse := func(detail object) Reply {
		return Reply{Status: http.StatusBadRequest, Body: must.JSON(object{"error": detail})}
	}
	tooLong := fmt.Sprintf("This model's maximum context length is %d tokens. However, you requested %d tokens.", window, tokens)
	switch o {
	case OverflowOpenAI:
		return refuse(object{"message": "Your input exceeds the context window of this model.", "code": "context_length_exceeded"})
	case OverflowOpenRouter:
		raw := must.JSON(object{"error": object{"message": tooLong}})
		return refuse(object{"message": "Provider returned error", "code": 400, "metadata": object{"raw": raw}})
	case OverflowDashScope:
		return refuse(object{"message": fmt.Sprintf("Range of input length should be [1, %d]", window), "code": "invalid_parameter_error"})
	case OverflowLlamaCpp:
		message := fmt.Sprintf("request (%d tokens) exceeds the available context size (%d tokens), try increasing it", tokens, window)
		return refuse(object{"message": message, "code": 400, "type": "exceed_context_size_error", "n_prompt_tokens": tokens, "n_ctx": window})
	case OverflowLMStudio:
		return Reply{Fault: ErrorEvent, Error: "The number of tokens to keep from the initial prompt is greater than the context length."}
	case OverflowGemini:
		message := fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", tokens, window)
		reply := refuse(object{"message": message, "code": 400, "status": "INVALID_ARGUMENT"})
		reply.Body = "[" + reply.Body + "]"
		return reply
	case OverflowAnthropic:
		return refuse(object{"message": fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window)})
	default:
		return refuse(object{"message": tooLong, "code": "invalid_request_error"})
	}
}

type object = map[string]any
