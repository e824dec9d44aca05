package config

// Nearest returns the name that typed is most likely a misspelling of, or "" if none is close.
func Nearest(typed string, names []string) string {
	return nearestWithin(typed, names, max(2, len(typed)/3))
}

func nearestWithin(typed string, names []string, edits int) string {
	best := ""
	for _, name := range names {
		if len(typed) > len(name)+edits {
			continue
		}
		if d := editDistance(typed, name); d <= edits {
			best, edits = name, d-1
		}
	}
	return best
}

// editDistance counts the bytes to insert, delete or replace to turn a into b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replaced := diagonal
			if a[i] != b[j] {
				replaced++
			}
			diagonal = row[j+1]
			row[j+1] = min(replaced, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
