package handshake

import (
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/crypto/cryptobyte"
)

// The types of records.
const (
	recordChangeCipherSpec = 20
	recordAlert            = 21
	recordHandshake        = 22
	recordApplicationData  = 23
)

// maxAnswer bounds what is read of one answer, in bytes. A long chain of certificates takes a tenth of it.
const maxAnswer = 256 << 10

var (
	errHungUp   = errors.New("it hung up without an answer")
	errCutShort = errors.New("its answer was cut short")
	errNotTLS   = errors.New("its answer is not TLS")
	errOlder    = errors.New("it chose an older version")
)

// alert is the server's reason to end a handshake.
type alert uint8

const (
	alertCloseNotify          alert = 0
	alertHandshakeFailure     alert = 40
	alertProtocolVersion      alert = 70
	alertInsufficientSecurity alert = 71
	alertInternalError        alert = 80
)

func (a alert) Error() string { return "remote error: " + tls.AlertError(a).Error() }

// refusesOffer reports whether the server takes none of the suites, groups or signature schemes in a hello.
func refusesOffer(err error) bool {
	return errors.Is(err, alertHandshakeFailure) || errors.Is(err, alertInsufficientSecurity)
}

func refusesVersion(err error) bool {
	return errors.Is(err, alertProtocolVersion) || errors.Is(err, errOlder)
}

// cannotSign knows what OpenSSL 3 answers by default, since it will not sign with the SHA-1 that old versions need.
func cannotSign(version uint16, err error) bool {
	return version < tls.VersionTLS12 && errors.Is(err, alertInternalError)
}

// messageReader takes handshake messages out of records. A record may hold several, or a part of one.
type messageReader struct {
	connection io.LimitedReader
	pending    []byte
	// decrypter is nil until the ServerHello of TLS 1.3 has been read.
	decrypter *decrypter
}

func newMessageReader(connection io.Reader) *messageReader {
	return &messageReader{connection: io.LimitedReader{R: connection, N: maxAnswer}}
}

// message is one of a handshake.
type message struct {
	kind uint8
	body cryptobyte.String
	// whole has the header too.
	whole []byte
}

func (r *messageReader) next() (message, error) {
	for {
		var m message
		rest := cryptobyte.String(r.pending)
		if rest.ReadUint8(&m.kind) && rest.ReadUint24LengthPrefixed(&m.body) {
			m.whole = r.pending[:len(r.pending)-len(rest)]
			r.pending = rest
			return m, nil
		}
		if err := r.readRecord(); err != nil {
			return message{}, err
		}
	}
}

func (r *messageReader) readRecord() error {
	header, err := r.read(5)
	if err != nil {
		return err
	}
	kind, majorVersion := header[0], header[1]
	if kind < recordChangeCipherSpec || kind > recordApplicationData || majorVersion != 3 {
		return errNotTLS
	}
	content, err := r.read(int(binary.BigEndian.Uint16(header[3:])))
	if err != nil {
		return err
	}
	if kind == recordApplicationData && r.decrypter != nil {
		kind, content, err = r.decrypter.open(header, content)
		if err != nil {
			return err
		}
	}
	switch kind {
	case recordHandshake:
		r.pending = append(r.pending, content...)
		return nil
	case recordChangeCipherSpec:
		return nil // TLS 1.3 sends it for the sake of middleboxes.
	case recordAlert:
		return parseAlert(content)
	default:
		return errors.New("it sent data in the middle of the handshake")
	}
}

// parseAlert returns nil for a warning, such as that a name is unknown, after which the handshake goes on.
func parseAlert(content []byte) error {
	const warning = 1
	if len(content) != 2 {
		return malformed("alert")
	}
	level, reason := content[0], alert(content[1])
	if level == warning && reason != alertCloseNotify {
		return nil
	}
	return reason
}

func (r *messageReader) read(length int) ([]byte, error) {
	bytes := make([]byte, length)
	_, err := io.ReadFull(&r.connection, bytes)
	switch {
	case err == nil:
		return bytes, nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, err
	case r.connection.N == maxAnswer:
		return nil, errHungUp
	case r.connection.N == 0:
		return nil, fmt.Errorf("its answer is longer than %d bytes", maxAnswer)
	default:
		return nil, errCutShort
	}
}

func malformed(what string) error { return fmt.Errorf("its %s is malformed", what) }
