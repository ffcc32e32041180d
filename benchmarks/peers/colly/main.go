// The crawl job in Colly: colly -archive FILE -per-host N URL...
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/gocolly/colly/v2"
	"github.com/klauspost/compress/gzip"
)

const links = "a[href], area[href], frame[src], iframe[src], embed[src], object[data]"

var linkAttribute = map[string]string{
	"a": "href", "area": "href", "frame": "src", "iframe": "src", "embed": "src", "object": "data",
}

// An archive holds a gzip member for each page: "URL SIZE\n", then the body.
type archive struct {
	lock       sync.Mutex
	file       *bufio.Writer
	compressor *gzip.Writer
}

func (a *archive) keep(response *colly.Response) {
	a.lock.Lock()
	defer a.lock.Unlock()
	a.compressor.Reset(a.file)
	// Close reports an error of either write.
	fmt.Fprintf(a.compressor, "%s %d\n", response.Request.URL, len(response.Body))
	a.compressor.Write(response.Body)
	check(a.compressor.Close())
}

func newCollector(start []string, perHost int) *colly.Collector {
	collector := colly.NewCollector(colly.Async(), colly.MaxBodySize(0))
	collector.DisableCookies()
	// On one busy thread, a response can wait longer for its turn than the default 10 s.
	collector.SetRequestTimeout(3 * time.Minute)
	// Go keeps two idle connections a host by default, and would open the others again and again.
	collector.WithTransport(&http.Transport{MaxIdleConnsPerHost: perHost})
	for _, address := range start {
		parsed, err := url.Parse(address)
		check(err)
		collector.AllowedDomains = append(collector.AllowedDomains, parsed.Hostname())
		// A rule's parallelism is shared by all the hosts that it matches.
		check(collector.Limit(&colly.LimitRule{DomainGlob: parsed.Host, Parallelism: perHost}))
	}
	return collector
}

func follow(element *colly.HTMLElement) {
	// Colly would fetch a page again for each fragment.
	link, _, _ := strings.Cut(element.Attr(linkAttribute[element.Name]), "#")
	if link != "" {
		// The error says that the link was seen before, or leads to another host.
		_ = element.Request.Visit(link)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	path := flag.String("archive", "pages.gz", "where to keep the pages")
	perHost := flag.Int("per-host", 8, "requests at once to each host")
	flag.Parse()

	file, err := os.Create(*path)
	check(err)
	compressor, err := gzip.NewWriterLevel(nil, gzip.BestSpeed)
	check(err)
	pages := &archive{file: bufio.NewWriterSize(file, 1<<16), compressor: compressor}

	collector := newCollector(flag.Args(), *perHost)
	collector.OnResponse(pages.keep)
	collector.OnHTML(links, follow)
	collector.OnError(func(response *colly.Response, err error) { log.Println(response.Request.URL, err) })
	for _, address := range flag.Args() {
		check(collector.Visit(address))
	}
	collector.Wait()

	check(pages.file.Flush())
	check(file.Close())
}
