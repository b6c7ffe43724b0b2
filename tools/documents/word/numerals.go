package word

import (
	"fmt"
	"strconv"
	"strings"
)

// numeral writes n in one of Word's number formats, or else in digits.
func numeral(n int, format string) string {
	if format == "none" {
		return ""
	}
	if n < 1 || n > 3999 {
		return strconv.Itoa(n)
	}
	switch format {
	case "decimalZero":
		return fmt.Sprintf("%02d", n)
	case "upperLetter":
		return letters('A', n)
	case "lowerLetter":
		return letters('a', n)
	case "upperRoman":
		return roman(n)
	case "lowerRoman":
		return strings.ToLower(roman(n))
	case "chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCounting", "taiwaneseCountingThousand":
		return chinese(n)
	case "ideographTraditional":
		return nth("甲乙丙丁戊己庚辛壬癸", n)
	case "decimalEnclosedCircle", "decimalEnclosedCircleChinese":
		return nth("①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳", n)
	}
	return strconv.Itoa(n)
}

// letters goes on from z with aa and bb, as Word does.
func letters(first rune, n int) string {
	return strings.Repeat(string(first+rune((n-1)%26)), (n-1)/26+1)
}

func nth(series string, n int) string {
	if signs := []rune(series); n <= len(signs) {
		return string(signs[n-1])
	}
	return strconv.Itoa(n)
}

func roman(n int) string {
	var b strings.Builder
	signs := strings.Fields("M CM D CD C XC L XL X IX V IV I")
	for i, value := range []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		b.WriteString(strings.Repeat(signs[i], n/value))
		n %= value
	}
	return b.String()
}

func chinese(n int) string {
	var b strings.Builder
	digits, units := strconv.Itoa(n), []string{"", "十", "百", "千"}
	for i, digit := range digits {
		if digit == '0' {
			continue
		}
		if i > 0 && digits[i-1] == '0' {
			b.WriteString("零")
		}
		if n/10 != 1 || i > 0 { // 十二, not 一十二
			b.WriteString(nth("一二三四五六七八九", int(digit-'0')))
		}
		b.WriteString(units[len(digits)-1-i])
	}
	return b.String()
}
