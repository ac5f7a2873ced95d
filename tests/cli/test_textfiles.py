"""Decoding keeps all that the installer needs to write a file back as it was."""

import pytest

from gcf_proxy.system.textfiles import decode


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["", "1", '{"é": "😀"}\r\n'])
def test_text_is_read_and_written_back_to_the_byte(text, encoding, mark):
    data = (mark + text).encode(encoding)

    decoded = decode(data)

    assert decoded.text == text
    assert decoded.mark + decoded.text.encode(decoded.encoding) == data
