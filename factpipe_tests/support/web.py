"""A small web on loopback."""

import io

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from factpipe_tests.support.server import Sent, Server


def html(text, published="2024-03-05", head="", charset="utf-8"):
    dated = f'<meta property="article:published_time" content="{published}">' if published else ""
    body = f"<nav><a href='/'>Menu</a></nav><article><p>{text}</p></article><footer>Imprint</footer>"
    page = f"<html><head>{dated}{head}</head><body>{body}</body></html>"
    return Sent(page.encode(charset), headers={"content-type": f"text/html; charset={charset}"})


def pdf(text):
    def named(**entries):
        return DictionaryObject(
            {NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v for k, v in entries.items()}
        )

    writer, stream, file = PdfWriter(), DecodedStreamObject(), io.BytesIO()
    page = writer.add_blank_page(300, 100)
    page[NameObject("/Resources")] = named(Font=named(F=named(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")))
    stream.set_data(f"BT /F 9 Tf 10 50 Td ({text}) Tj ET".encode())
    page.replace_contents(stream)
    writer.add_metadata({"/CreationDate": "D:20230102000000Z"})
    writer.write(file)
    return Sent(file.getvalue(), headers={"content-type": "application/octet-stream"})


def redirect(to):
    return Sent(b"", 302, {"location": to})


class Site(Server):
    """`pages` holds replies by path, or functions that give one."""

    def __init__(self):
        super().__init__()
        self.pages = {}

    def handle(self, asked):
        page = self.pages.get(asked.path, Sent(b"", 404))
        return page(asked) if callable(page) else page

    @property
    def paths(self):
        return [asked.path for asked in self.asked]
