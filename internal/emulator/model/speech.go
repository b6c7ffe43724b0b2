package model

import (
	"encoding/json"
	"io"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"
)

const oggMark, wavMark = "OggS", "RIFF"

// Audio returns what stands for a recording of some words.
func Audio(words string) []byte { return []byte(oggMark + words) }

// WAV is [Audio] in that format.
func WAV(words string) []byte { return []byte(wavMark + words) }

// Speech returns OpenAI's two audio routes, which turn [Audio] into its words and back.
func Speech(key string) http.Handler {
	refuse := func(w http.ResponseWriter, code int, message string) {
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]string{"message": message}})
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/audio/transcriptions", func(w http.ResponseWriter, r *http.Request) {
		file, header, err := r.FormFile("file")
		if err != nil || r.FormValue("model") == "" {
			refuse(w, http.StatusBadRequest, "file and model are required")
			return
		}
		audio, _ := io.ReadAll(file)
		mark := map[string]string{".ogg": oggMark, ".wav": wavMark}[path.Ext(header.Filename)]
		words, ok := strings.CutPrefix(string(audio), mark)
		if !ok || mark == "" {
			refuse(w, http.StatusBadRequest, "invalid file format")
			return
		}
		transcript := map[string]string{"text": words}
		if r.FormValue("response_format") == "verbose_json" {
			transcript["language"] = "english"
		}
		_ = json.NewEncoder(w).Encode(transcript)
	})
	mux.HandleFunc("POST /v1/audio/speech", func(w http.ResponseWriter, r *http.Request) {
		var body map[string]string
		switch err := json.NewDecoder(r.Body).Decode(&body); {
		case err != nil || body["model"] == "" || body["voice"] == "" || body["input"] == "":
			refuse(w, http.StatusBadRequest, "model, voice and input are required")
		case utf8.RuneCountInString(body["input"]) > 4096:
			refuse(w, http.StatusBadRequest, "input is over 4096 characters")
		case body["response_format"] == "opus":
			_, _ = w.Write(Audio(body["input"]))
		case body["response_format"] == "wav":
			_, _ = w.Write(WAV(body["input"]))
		default:
			_, _ = io.WriteString(w, "ID3") // MP3 is the default
		}
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if given := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); given != key {
			refuse(w, http.StatusUnauthorized, "incorrect API key: "+given)
			return
		}
		mux.ServeHTTP(w, r)
	})
}
