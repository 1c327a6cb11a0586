package view

import (
	"bytes"
	"context"
	"errors"
	"image"
	_ "image/gif" // the formats that profile pictures come in
	_ "image/jpeg"
	_ "image/png"
	"sync"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // and this one
)

const (
	maxPixels     = 4096 * 3072 // a phone's photo; a small file can unpack to gigabytes
	thumbnailSide = 96
)

// Pictures loads small square versions of pictures and keeps those that arrived. It is safe for concurrent use.
type Pictures struct {
	Download func(ctx context.Context, url string) ([]byte, error)
	decoding sync.Mutex // one full-size picture in memory at a time
	kept     sync.Map
}

// Kept returns a picture that has been loaded, or nil.
func (p *Pictures) Kept(url string) image.Image {
	kept, _ := p.kept.Load(url)
	picture, _ := kept.(image.Image)
	return picture
}

// Load downloads a picture. It blocks.
func (p *Pictures) Load(ctx context.Context, url string) (image.Image, error) {
	data, err := p.Download(ctx, url)
	if err != nil {
		return nil, err
	}
	p.decoding.Lock()
	defer p.decoding.Unlock()
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if int64(config.Width)*int64(config.Height) > maxPixels {
		return nil, errors.New("the picture has too many pixels")
	}
	full, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	bounds := full.Bounds()
	side := min(bounds.Dx(), bounds.Dy())
	square := image.Rect(0, 0, side, side).Add(bounds.Min).Add(image.Pt(bounds.Dx()-side, bounds.Dy()-side).Div(2))
	small := image.NewRGBA(image.Rect(0, 0, thumbnailSide, thumbnailSide))
	draw.BiLinear.Scale(small, small.Bounds(), full, square, draw.Src, nil)
	p.kept.Store(url, small)
	return small, nil
}
