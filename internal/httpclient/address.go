package httpclient

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// standIns are the addresses with which tunnelling proxies such as Clash answer every name, private ones too.
const standIns = "198.18.0.0/15"

// isPublic reports whether an address is on the internet.
func isPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) }
	switch bytes := address.As16(); {
	case within("64:ff9b::/96"): // NAT64 leads to the IPv4 address at its end
		return isPublic(netip.AddrFrom4([4]byte(bytes[12:])))
	case within("2002::/16"): // 6to4, to the one after its prefix
		return isPublic(netip.AddrFrom4([4]byte(bytes[2:6])))
	case address.Is6():
		return within("2000::/3") && !within("2001::/32") // Teredo hides an IPv4 address too
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc([]string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", standIns, "240.0.0.0/4",
		"168.63.129.16/32", // Azure's platform services
	}, within)
}

// Allowed lists the private places that a [Guard] lets through.
type Allowed struct {
	// Hosts are trusted wherever they lead. Each is as in a URL, and may have a port.
	Hosts  []string
	Ranges []netip.Prefix
}

// ParseAllowed takes host names and addresses, either with a port or not, and ranges.
func ParseAllowed(entries []string) (allowed Allowed, _ error) {
	for _, entry := range entries {
		entry = strings.TrimSpace(entry)
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			allowed.Ranges = append(allowed.Ranges, prefix)
		} else if address, err := netip.ParseAddr(entry); err == nil {
			allowed.Ranges = append(allowed.Ranges, netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen()))
		} else if u, err := url.Parse("//" + entry); err == nil && u.Host == entry && u.Hostname() != "" && !strings.ContainsAny(entry, "*,") {
			allowed.Hosts = append(allowed.Hosts, entry)
		} else {
			return Allowed{}, fmt.Errorf("entry %d is not a host or a range, such as wiki.lan, localhost:8080 or 10.0.0.0/8", len(allowed.Hosts)+len(allowed.Ranges)+1)
		}
	}
	return allowed, nil
}

func (a Allowed) names(target *url.URL) bool {
	return slices.ContainsFunc(a.Hosts, func(host string) bool {
		entry := url.URL{Host: host}
		return strings.EqualFold(entry.Hostname(), target.Hostname()) && (entry.Port() == "" || entry.Port() == port(target))
	})
}

func (a Allowed) admits(address netip.Addr) bool {
	return isPublic(address) || slices.ContainsFunc(a.Ranges, func(r netip.Prefix) bool { return r.Contains(address.Unmap()) })
}

func port(u *url.URL) string {
	return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}[u.Scheme])
}

func hostPort(u *url.URL) string { return net.JoinHostPort(u.Hostname(), port(u)) }
