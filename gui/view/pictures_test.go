package view

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"strings"
	"testing"
)

func TestPicturesAreBoundedAndShrunk(t *testing.T) {
	encode := func(width, height int) []byte {
		var data bytes.Buffer
		if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
			t.Fatal(err)
		}
		return data.Bytes()
	}
	files := map[string][]byte{"wide": encode(900, 300), "huge": encode(4000, 4000), "page": []byte("<html>")}
	pictures := &Pictures{Download: func(_ context.Context, url string) ([]byte, error) { return files[url], nil }}
	for url, want := range map[string]string{"huge": "too many pixels", "page": "unknown format"} {
		if _, err := pictures.Load(t.Context(), url); err == nil || !strings.Contains(err.Error(), want) || pictures.Kept(url) != nil {
			t.Errorf("%s: %v", url, err)
		}
	}
	if _, err := pictures.Load(t.Context(), "wide"); err != nil {
		t.Fatal(err)
	}
	if size := pictures.Kept("wide").Bounds().Size(); size != image.Pt(thumbnailSide, thumbnailSide) {
		t.Errorf("kept at %v", size)
	}
}
