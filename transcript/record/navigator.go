package record

import (
	"cmp"
	"slices"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"
)

// A navigator tells XPath each node's place in the document. Without that, the
// library tells nodes apart by counting their siblings, in quadratic time.
type navigator struct {
	*xmlquery.NodeNavigator
	places map[*xmlquery.Node]uint64
}

func newNavigator(document *xmlquery.Node) navigator {
	places := map[*xmlquery.Node]uint64{}
	var next uint64
	var number func(*xmlquery.Node)
	number = func(node *xmlquery.Node) {
		places[node] = next
		next += 1 + uint64(len(node.Attr)) // its attributes follow it
		for child := node.FirstChild; child != nil; child = child.NextSibling {
			number(child)
		}
	}
	number(document)
	return navigator{xmlquery.CreateXPathNavigator(document), places}
}

// Identity implements xpath.NodeIdentity.
func (n navigator) Identity() uint64 {
	node := n.Current()
	if n.NodeType() != xpath.AttributeNode {
		return n.places[node]
	}
	index := slices.IndexFunc(node.Attr, func(attr xmlquery.Attr) bool { return attr.Name.Local == n.LocalName() })
	return n.places[node] + 1 + uint64(index)
}

func (n navigator) Copy() xpath.NodeNavigator {
	return navigator{n.NodeNavigator.Copy().(*xmlquery.NodeNavigator), n.places}
}

func (n navigator) MoveTo(other xpath.NodeNavigator) bool {
	target, ok := other.(navigator)
	return ok && n.NodeNavigator.MoveTo(target.NodeNavigator)
}

// nodeSet returns the selected nodes once each, in the document's order.
func nodeSet(selected *xpath.NodeIterator) (nodes []navigator) {
	for selected.MoveNext() {
		nodes = append(nodes, selected.Current().Copy().(navigator))
	}
	slices.SortFunc(nodes, func(a, b navigator) int { return cmp.Compare(a.Identity(), b.Identity()) })
	return slices.CompactFunc(nodes, func(a, b navigator) bool { return a.Identity() == b.Identity() })
}
