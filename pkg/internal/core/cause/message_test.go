package cause

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

func TestMentions(t *testing.T) {
	for message, want := range map[string]bool{
		"Db a/b": true, "Users have Db a/b. It waits.": true, "Db a/c, Db a/b and 2 more": true, "for Db a/b (it is false)": true,
		"Db a/b-2 is there": false, "Db a/b.c is there": false, "MariaDb a/b": false,
	} {
		assert.Equal(t, want, Mentions(message, "Db a/b"), message)
	}
}

func TestMask(t *testing.T) {
	for name, test := range map[string]struct {
		secrets    Secrets
		text, want string
	}{
		"bare":           {Secrets{"hunter2"}, "got hunter2.", "got ***."},
		"Go quotes":      {Secrets{`a"b\c`}, `got "a\"b\\c"`, `got "***"`},
		"JSON":           {Secrets{"a<b>c"}, `got "a\u003cb\u003ec"`, `got "***"`},
		"schema quotes":  {Secrets{"it's"}, `got 'it\'s'`, `got '***'`},
		"base64":         {Secrets{"hunter2"}, "got aHVudGVyMg==", "got ***"},
		"one line":       {Secrets{"first line\nsecond line\n"}, "near second line", "near ***"},
		"one in another": {Secrets{"pass", "password1"}, "got password1", "got ***"},
		"short":          {Secrets{"1"}, `line 1: got "1"`, `line 1: got "***"`},
		"empty":          {Secrets{""}, `got ""`, `got ""`},
	} {
		assert.Equal(t, test.want, test.secrets.Mask(test.text), name)
	}
}

func TestOnlyExternalTextIsMasked(t *testing.T) {
	inner := New(v1.ReasonApplyFailed, "Cannot apply: %v.", errors.New("redis is invalid"))
	outer := New(v1.ReasonTimeout, "Deployment %s: %v. Look.", "redis", inner)

	assert.Equal(t, "Deployment redis: Cannot apply: *** is invalid. Look.", outer.Message(Secrets{"redis"}))
	assert.EqualError(t, outer, v1.ReasonTimeout)
}

func TestALongErrorKeepsBothEndsAndTheAdvice(t *testing.T) {
	message := New(v1.ReasonRenderFailed, "%v. Correct it.", errors.New("where "+strings.Repeat("é", 5000)+" why")).Message(nil)

	assert.Regexp(t, `^where é+ … é+ why\. Correct it\.$`, message)
}

func TestList(t *testing.T) {
	assert.Equal(t, "1, 2, 3", List([]int{1, 2, 3}))
	assert.Equal(t, "1, 2, 3 and 2 more", List([]int{1, 2, 3, 4, 5}))
}

func TestSize(t *testing.T) {
	assert.Equal(t, "32 MiB, 1536 KiB, 1000 bytes", List([]Size{32 * MiB, 1536 * KiB, 1000}))
}

func FuzzMessage(f *testing.F) {
	f.Add("\x1b[31mred\r\n", "hunter2")
	f.Add(strings.Repeat("é", 2000), "line one\nline two")
	f.Add("\xff\u202e", "'")
	f.Fuzz(func(t *testing.T, text, secret string) {
		secret = "ΩΨ" + secret
		message := New(v1.ReasonRenderFailed, "%v", errors.New(strings.ReplaceAll(text, "Ω", "")+" "+secret)).Message(Secrets{secret})

		assert.LessOrEqual(t, len(message), maxMessageBytes)
		assert.NotContains(t, message, "ΩΨ")
		assert.NotRegexp(t, `[\x00-\x1f]`, message)
		if utf8.ValidString(text + secret) {
			assert.True(t, utf8.ValidString(message))
		}
	})
}
