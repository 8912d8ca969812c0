"""A loopback stand-in for the archives, with a tiny invented sky. No test here can reach another host."""

import bz2
import gzip
import hashlib
import io
import re
import socket
import threading
import time
import zipfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import PIL.Image
import pytest
import urllib3.util.retry
from astropy.io import fits
from astropy.wcs import WCS

from benchmark.data.sources import gz2, skyserver, web

N_GALAXIES = 12


def jpeg(side=424, shade=90):
    content = io.BytesIO()
    PIL.Image.new("RGB", (side, side), (shade,) * 3).save(content, "JPEG")
    return content.getvalue()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def csv(table):
    return table.to_csv(index=False).encode()


def invent_sky():
    """Galaxy 0 is too near, 1 too far, 2 too faint, 3 too close to the Milky Way; 4 and 5 are uncertain."""
    number = np.arange(N_GALAXIES)
    sky = pd.DataFrame({"id": [str(587722952230175145 + n) for n in number]})
    sky["ra"] = np.where(number == 3, 285.0, 180.0)
    sky["dec"] = -(30 / 60 + 10 * number / 3600)
    sky["label"] = np.where(number % 2, "spiral", "elliptical")
    sky.loc[[4, 5], "label"] = None
    sky["z"] = [0.03, 0.1] + [0.05] * (N_GALAXIES - 2)
    sky["r"] = np.where(number == 2, 17.9, 16.0)
    sky["r50"] = 2.0 + number
    return sky


def frame_of(sky):
    """A frame with a bright pixel at each galaxy."""
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval, wcs.wcs.crpix = ["RA---TAN", "DEC--TAN"], [180, -0.52], [20, 150]
    wcs.wcs.cd = np.diag([-0.396, 0.396]) / 3600
    pixels = np.zeros((300, 80), np.float32)
    for galaxy in sky[6:].itertuples():
        x, y = wcs.world_to_pixel_values(galaxy.ra, galaxy.dec)
        pixels[round(float(y)), round(float(x))] = galaxy.r50
    content = io.BytesIO()
    fits.writeto(content, pixels, wcs.to_header() + fits.Header({"SOFTBIAS": 1000}))
    return bz2.compress(content.getvalue())


def publish(sky):
    number = np.arange(N_GALAXIES)
    table2 = {
        "OBJID": sky["id"],
        "RA": [f"{ra / 15:02.0f}:00:00.00" for ra in sky["ra"]],
        "DEC": [f"-00:{30 + n // 6}:{10 * (n % 6):04.1f}" for n in number],
        "SPIRAL": (sky["label"] == "spiral").astype(int),
        "ELLIPTICAL": (sky["label"] == "elliptical").astype(int),
    }
    classes = pd.DataFrame({"dr7objid": sky["id"], "ra": sky["ra"], "dec": sky["dec"]})
    mapping = pd.DataFrame({"objid": sky["id"], "sample": "original", "asset_id": number + 100})
    pictures = {f"images/{100 + n}.jpg": jpeg(16, 10 * n) for n in number[:-1]}
    metrics = pd.DataFrame({"dr7objid": sky["id"], "TType": 1.5, "K": 5.0 + number, "Error": 0})
    metrics[["C", "A", "S", "G2", "H"]] = 0.5
    metrics.loc[6, "G2"] = -9999.999999
    name = "Barchi19_Morph-catalog_670k-galaxies"
    authors_zip = zipped({f"__MACOSX/._{name}.csv": "", f"{name}.csv": csv(pd.concat([metrics, metrics]))})
    return {
        "GalaxyZoo1_DR_table2.csv.gz": gzip.compress(csv(pd.DataFrame(table2))),
        "gz2_hart16.csv.gz": gzip.compress(
            csv(classes.assign(gz2_class=np.where(number % 2, "SBb2t", "Er")))
        ),
        "zoo2MainSpecz.csv.gz": gzip.compress(csv(classes.assign(gz2class="Sb"))),
        "gz2_filename_mapping.csv": csv(pd.concat([mapping, mapping.assign(asset_id=999)])),
        "images_gz2.zip": zipped(pictures | {"__MACOSX/images/._111.jpg": ""}),
        "1": zipped({f"{name}.zip": authors_zip}),
        "frame-r-000752-6-0390.fits.bz2": frame_of(sky),
    }


class Archive(ThreadingHTTPServer):
    """`faults[name]` lists the replies, as (status, body), that come before the proper one."""

    row_cap = 5
    serves_ranges = True
    jpeg, zipped = staticmethod(jpeg), staticmethod(zipped)

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.sky = invent_sky()
        self.files = publish(self.sky)
        self.faults = defaultdict(list)
        self.requests = []
        self.sleeps = []

    def asked(self, name):
        return [request for request in self.requests if request.name == name]

    def sql(self, command):
        header = re.findall(r"\.(\w+)", command.partition(" FROM ")[0])
        rows = self.sky[self.sky["id"].map(int) > int(re.search(r"dr7objid > (\d+)", command)[1])]
        known = {"dr7objid": rows["id"], "z": rows["z"], "petroMag_r": rows["r"], "petroR50_r": rows["r50"]}
        known |= {"petroR90_r": 3 * rows["r50"], "petroRad_r": 4.0, "psfWidth_r": 1.0}
        known |= {"run": 752, "camcol": 6, "field": 390}
        return b"#Table1\n" + csv(
            pd.DataFrame({name: known.get(name, -9999) for name in header})[: self.row_cap]
        )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        archive, address = self.server, urlsplit(self.path)
        name, query = address.path.rpartition("/")[2], dict(parse_qsl(address.query))
        archive.requests.append(SimpleNamespace(name=name, query=query, range=self.headers["Range"]))
        fault = archive.faults[name].pop(0) if archive.faults[name] else None
        if isinstance(fault, tuple):
            return self.reply(*fault)
        if name == "SqlSearch":
            return self.reply(200, archive.sql(query["cmd"]))
        if name == "getjpeg":
            return self.reply(200, jpeg(int(query["width"])))
        if name not in archive.files:
            return self.reply(404, b"<html>Not found</html>")
        content = archive.files[name]
        if not (self.headers["Range"] and archive.serves_ranges):
            return self.reply(200, content, break_off=fault == "break off")
        first, last = self.headers["Range"].removeprefix("bytes=").split("-")
        part = content[int(first) : int(last or len(content)) + 1]
        extent = {"Content-Range": f"bytes {first}-{int(first) + len(part) - 1}/{len(content)}"}
        return self.reply(206 if part else 416, part, extent, break_off=fault == "break off")

    def reply(self, status, body, headers=None, break_off=False):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if break_off else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def archive(monkeypatch, tmp_path):
    server = Archive()
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    for name, service in web.SERVICES.items():
        monkeypatch.setitem(
            web.SERVICES, name, service._replace(url=f"http://127.0.0.1:{server.server_port}")
        )
    resolve = socket.getaddrinfo

    def only_this_server(host, port, *arguments):
        assert (host, port) == server.server_address
        return resolve(host, port, *arguments)

    monkeypatch.setattr(socket, "getaddrinfo", only_this_server)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("MORPHBENCH_HOME", str(tmp_path / "home"))
    clock = SimpleNamespace(sleep=server.sleeps.append, monotonic=lambda: 0.0, time=time.time)
    for module in (web, skyserver, urllib3.util.retry):
        monkeypatch.setattr(module, "time", clock)
    for name in ("MAPPING", "PICTURES"):
        file = getattr(gz2, name)
        checksum = f"md5:{hashlib.md5(server.files[file.names[0]]).hexdigest()}"
        monkeypatch.setattr(gz2, name, type(file)(file.service, file.path, file.names, checksum))
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def downloads(tmp_path):
    """The folder that a user gives to --from."""
    folder = tmp_path / "my downloads"
    folder.mkdir()
    return folder
