package termtext

import (
	"slices"
	"strings"
)

const (
	// The size of a call's terminal. Nothing wraps; it only gives positions a meaning.
	columns, height = 120, 40

	maxRows   = 128      // how far back a redraw can reach
	maxColumn = 256      // how far the cursor can be sent past the end of a row
	maxCells  = 32 << 10 // a longer row is let go of in pieces
	tabWidth  = 8
)

// A screen is the last rows of the output, which a program can still change. Rows
// that scroll out of reach or are cleared away go to emit.
type screen struct {
	emit func(row)
	line int // of the stream, at the byte being read

	rows     []*cells
	row, col int  // the cursor
	homed    bool // the cursor was sent to the top left, and nothing printed since
	margin   int  // the last row that scrolls, from 1, if a program has set one
	saved    struct{ row, col int }
	clusters clusters
	spare    *cells // a row to reuse
	buf      []byte
}

func (s *screen) current() *cells {
	for s.row >= len(s.rows) {
		s.rows = append(s.rows, s.newRow())
	}
	return s.rows[s.row]
}

func (s *screen) newRow() *cells {
	c := s.spare
	if s.spare = nil; c == nil {
		c = new(cells)
	}
	*c = cells{line: s.line, runes: c.runes[:0]}
	return c
}

// top returns the index of the first row that a person would see.
func (s *screen) top() int { return max(len(s.rows)-height, 0) }

func (s *screen) printASCII(b []byte) {
	target := s.reserve(len(b))
	for i, c := range b {
		target[i] = rune(c)
	}
}

func (s *screen) print(r rune, width int) {
	if width == 0 && s.clusters.combine(s.current().before(s.col), r) {
		return
	}
	target := s.reserve(max(width, 1))
	clear(target)
	target[0] = r
}

// reserve returns the n cells at the cursor, to be filled, and moves past them.
func (s *screen) reserve(n int) []rune {
	if c := s.current(); s.col >= maxCells && s.col >= len(c.runes) {
		s.release(s.row)
		s.emit(row{place{line: c.line}, s.text(c)})
		c.runes, c.continued, s.col = c.runes[:0], true, 0
	}
	s.homed = false
	s.col += n
	return s.current().span(s.col-n, s.col)
}

// tab keeps the character itself, unless it only skips over text.
func (s *screen) tab() {
	width := tabWidth - s.col%tabWidth
	if s.col < len(s.current().runes) {
		s.col += width
		return
	}
	s.print('\t', width)
}

func (s *screen) carriageReturn() {
	// Readline forces a wrap by printing a space past the margin and returning.
	c := s.current()
	if s.col > columns && s.col%columns == 1 && s.col == len(c.runes) && c.runes[s.col-1] == ' ' {
		s.col--
		return
	}
	s.col = 0
}

// newline also returns the carriage, as nothing has done for output from a pipe.
func (s *screen) newline() {
	s.current()
	s.line++
	s.lineFeed()
	s.col = 0
}

func (s *screen) lineFeed() {
	s.current()
	if s.margin > 0 && s.row == s.top()+s.margin-1 && s.row+1 < len(s.rows) {
		s.rows = slices.Insert(s.rows, s.row+1, s.newRow()) // above a status line
	}
	s.row++
	s.homed = false
	if c := s.current(); !c.used {
		c.line, c.used = s.line, true
	}
	s.release(len(s.rows) - maxRows)
}

func (s *screen) setRow(row int) {
	s.current()
	s.row, s.homed = min(max(row, 0), s.top()+height-1), false
	s.current()
}

func (s *screen) setColumn(col int) {
	s.col = min(max(col, 0), max(len(s.current().runes), maxColumn))
}

func (s *screen) moveTo(row, col int) {
	s.setRow(s.top() + row)
	s.setColumn(col)
	s.homed = row == 0 && col == 0
}

func (s *screen) save() { s.saved.row, s.saved.col = s.row, s.col }

func (s *screen) restore() {
	s.setRow(s.saved.row)
	s.setColumn(s.saved.col)
}

func (s *screen) eraseLine(mode int) {
	switch c := s.current(); mode {
	case 0:
		c.erase(s.col, len(c.runes))
	case 1:
		c.erase(0, s.col+1)
	case 2:
		c.erase(0, len(c.runes))
	}
}

func (s *screen) eraseDisplay(mode int) {
	switch {
	case mode == 2, mode == 0 && s.homed:
		s.clear()
	case mode == 0:
		s.eraseLine(0)
		s.rows = s.rows[:s.row+1]
	case mode == 1:
		s.eraseLine(1)
		for _, c := range s.rows[min(s.top(), s.row):s.row] {
			c.erase(0, len(c.runes))
		}
	}
}

func (s *screen) insertRows(n int) {
	line := s.current().line
	for range min(n, height) {
		s.rows = slices.Insert(s.rows, s.row, &cells{line: line})
	}
	s.trim(s.row + 1)
	// What is pushed down is kept, so the rows above may have to go sooner.
	if excess := len(s.rows) - maxRows; excess > 0 {
		s.release(excess)
	}
}

func (s *screen) deleteRows(n int) {
	s.current()
	s.rows = slices.Delete(s.rows, s.row, min(s.row+n, len(s.rows)))
}

// clear starts a fresh screen. What was on the old one stays in the text.
func (s *screen) clear() {
	s.trim(0)
	s.release(len(s.rows))
	s.row, s.col = 0, 0
}

// note adds text of our own, on rows that nothing can redraw. It stands for the
// given number of the stream's lines.
func (s *screen) note(text string, lines int) {
	s.trim(s.row)
	s.release(len(s.rows))
	for line := range strings.SplitSeq(text, "\n") {
		s.emit(row{place{line: s.line}, line + "\n"})
	}
	s.row, s.col = 0, 0
	s.line += lines
}

func (s *screen) finish() {
	s.current()
	s.trim(s.row + 1)
	end := len(s.rows) - 1
	if s.row == end {
		s.rows[end].keep = s.col // a prompt's trailing space
	}
	s.release(end)
	if text := s.text(s.rows[0]); text != "" {
		s.emit(row{place{line: s.rows[0].line}, text})
	}
}

// trim removes empty rows from the bottom, leaving at least n rows.
func (s *screen) trim(n int) {
	for len(s.rows) > n && s.rows[len(s.rows)-1].empty() {
		s.rows = s.rows[:len(s.rows)-1]
	}
}

// release emits the first n rows as finished lines.
func (s *screen) release(n int) {
	if n <= 0 {
		return
	}
	for _, c := range s.rows[:n] {
		s.buf = append(c.appendText(s.buf[:0], &s.clusters), '\n')
		s.emit(row{place{line: c.line}, string(s.buf)})
		s.spare = c
	}
	s.rows = s.rows[n:]
	s.row, s.saved.row = max(s.row-n, 0), max(s.saved.row-n, 0)
}

func (s *screen) text(c *cells) string {
	s.buf = c.appendText(s.buf[:0], &s.clusters)
	return string(s.buf)
}
