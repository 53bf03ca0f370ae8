import io
import pickle
import xml.etree.ElementTree as tree
from xml.dom import minidom
from xml.parsers import expat

document = """<?xml version="1.0"?>
<!DOCTYPE r [<!ENTITY e "<b>&#233;</b>"><!ATTLIST r kind CDATA "plain">]>
<r xmlns:p="urn:p" p:a="1&#10;
2">one\r\n&e;<![CDATA[<two>]]><!-- note --><p:c/>three</r>"""
root = tree.fromstring(document)
print(root.attrib, [each.tag for each in root.iter()], list(root.itertext()), root.findtext("b"))
print(tree.tostring(pickle.loads(pickle.dumps(root))), minidom.parseString(document).documentElement.toxml())

# Any encoding, in pieces of any size.
for encoding in ["utf-8", "utf-16", "iso-8859-1", "cp1252"]:
    parser = tree.XMLParser()
    for byte in document.replace("?>", f' encoding="{encoding}"?>').replace("three", "tré").encode(encoding):
        parser.feed(bytes([byte]))
    print(parser.close()[1].tail)

print(
    [(event, getattr(item, "tag", item)) for event, item in tree.iterparse(io.StringIO(document), ["start-ns", "end"])]
)

laughs = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
for faulty in [
    "",
    "<a>",
    "<a></b>",
    "<a b='1' b='2'/>",
    "<a>&b;</a>",
    "<a/><b/>",
    "<a>\x01</a>",
    "<p:a/>",
    "<a>&#0;</a>",
]:
    try:
        tree.fromstring(faulty)
    except tree.ParseError as error:
        print(error.code, error)
try:
    expat.ParserCreate().Parse(f'<!DOCTYPE a [<!ENTITY e0 "{"ha" * 50}">{laughs}]><a>&e9;</a>', True)
except expat.ExpatError as error:
    print(expat.ErrorString(error.code))

deep = tree.fromstring("<a>" * 100000 + "</a>" * 100000)
print(sum(1 for _ in deep.iter()))
