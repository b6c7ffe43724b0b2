package xiaoyi

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/must"
)

func (s *Server) servePush(w http.ResponseWriter, r *http.Request) {
	if s.judge(r) != Accept {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	var push response
	err := json.NewDecoder(r.Body).Decode(&push)
	s.change(func() {
		if err == nil {
			err = s.push(r.Header, push)
		}
		if err != nil {
			s.violations = append(s.violations, "push: "+err.Error())
		}
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_, _ = w.Write([]byte(must.JSON(object{"id": push.ID, "resultId": push.Result.ID, "result": object{"code": "0", "message": "success"}}))) // the client may have left
}

func (s *Server) push(header http.Header, push response) error {
	result := push.Result
	switch {
	case header.Get("Content-Type") != "application/json" || header.Get("Accept") != "application/json" || header.Get("X-Hag-Trace-Id") == "":
		return errors.New("a header is missing")
	case push.Version != "2.0" || push.ID == "" || result.ID == "" || result.Kind != "task" || result.Status.State != "completed":
		return errors.New("the body is not a completed task")
	case result.APIID != APIID || result.PushText == "" || len(result.Artifacts) != 1:
		return errors.New("it needs the trigger's apiId, a pushText and one artifact")
	}
	id := result.Artifacts[0].ArtifactID
	text, err := result.Artifacts[0].text()
	if err != nil {
		return err
	}
	for _, p := range s.sessions {
		if p.pushID == "" || p.pushID != result.PushID {
			continue
		}
		if !slices.ContainsFunc(p.texts, func(t Text) bool { return t.Task == "" && t.artifact == id }) {
			p.texts = append(p.texts, Text{Markdown: text, Notification: result.PushText, At: time.Now(), artifact: id})
		}
		return nil
	}
	return errors.New("unknown pushId")
}
