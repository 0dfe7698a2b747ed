package tools

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// download writes an official build to program, if it has the sum that its makers publish.
func download(ctx context.Context, build officialBuild, program string) error {
	sums, err := get(ctx, build.sumsURL)
	if err != nil {
		return err
	}
	content, err := get(ctx, build.url)
	if err != nil {
		return err
	}
	actual, published := fmt.Sprintf("%x", sha256.Sum256(content)), publishedSum(string(sums), path.Base(build.url))
	if actual != published {
		return fmt.Errorf("%s has the SHA-256 %s, but %s gives %q", build.url, actual, build.sumsURL, published)
	}
	switch {
	case strings.HasSuffix(build.url, ".tar.gz"):
		content, err = fromTarball(content, filepath.Base(program))
	case strings.HasSuffix(build.url, ".zip"):
		content, err = fromZip(content, filepath.Base(program))
	}
	if err != nil {
		return fmt.Errorf("unpacking %s from %s: %w", filepath.Base(program), build.url, err)
	}
	if err := os.MkdirAll(filepath.Dir(program), 0o750); err != nil {
		return err
	}
	return os.WriteFile(program, content, 0o700)
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

func publishedSum(sums, fileName string) string {
	for line := range strings.Lines(sums) {
		fields := strings.Fields(line)
		if len(fields) == 1 || len(fields) == 2 && strings.TrimPrefix(fields[1], "*") == fileName {
			return fields[0]
		}
	}
	return ""
}

func fromTarball(archive []byte, name string) ([]byte, error) {
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	for files := tar.NewReader(plain); ; {
		header, err := files.Next()
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == name {
			return io.ReadAll(files)
		}
	}
}

func fromZip(archive []byte, name string) ([]byte, error) {
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	for _, file := range files.File {
		if file.Mode().IsRegular() && path.Base(file.Name) == name {
			return fs.ReadFile(files, file.Name)
		}
	}
	return nil, fs.ErrNotExist
}
