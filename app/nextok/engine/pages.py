"""Which pages of the key/value cache are in use, and which hold a prefix worth finding again."""

import hashlib
from array import array
from collections import OrderedDict


def root_hash(tenant: str, salt: str) -> bytes:
    """Where a chain of page hashes starts. Chains with different roots share nothing."""
    return hashlib.sha256(repr((tenant, salt)).encode()).digest()


def page_hash(previous: bytes, tokens: list[int]) -> bytes:
    """Names a page's tokens and all before them. A collision would leak a prompt, so the hash is cryptographic."""
    return hashlib.sha256(previous + array("i", tokens).tobytes()).digest()


class PagePool:
    """Every page is held (by one sequence or more), evictable (published, held by none) or blank."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._holders: dict[int, int] = {}
        self._evictable: OrderedDict[int, None] = OrderedDict()  # least recently used first
        # Blank pages that were used before go out first, so that memory is touched only when it must be.
        self._blank: list[int] = []
        self._touched = 0
        self._page_of: dict[bytes, int] = {}
        self._hash_of: dict[int, bytes] = {}

    @property
    def free(self) -> int:
        return self.size - len(self._holders)

    def __contains__(self, digest: bytes) -> bool:
        return digest in self._page_of

    def match(self, digest: bytes) -> int:
        """Hold the published page with this hash."""
        page = self._page_of[digest]
        self._evictable.pop(page, None)
        self._holders[page] = self._holders.get(page, 0) + 1
        return page

    def reserve(self) -> int:
        """Hold a page to write to. One must be free."""
        if self._blank:
            page = self._blank.pop()
        elif self._touched < self.size:
            page = self._touched
            self._touched += 1
        else:
            page, _ = self._evictable.popitem(last=False)
            del self._page_of[self._hash_of.pop(page)]
        self._holders[page] = 1
        return page

    def publish(self, page: int, digest: bytes) -> None:
        """Offer a full page to others. Of two pages with the same content, the first is kept."""
        if digest not in self._page_of:
            self._page_of[digest] = page
            self._hash_of[page] = digest

    def forget(self, digest: bytes) -> None:
        """Make a page blank ahead of its turn, if it is evictable."""
        if (page := self._page_of.get(digest, -1)) in self._evictable:
            del self._evictable[page], self._page_of[digest], self._hash_of[page]
            self._blank.append(page)

    def release(self, pages: list[int]) -> None:
        # A page is useless without those before it, so a sequence's last pages are evicted first.
        for page in reversed(pages):
            self._holders[page] -= 1
            if not self._holders[page]:
                del self._holders[page]
                if page in self._hash_of:
                    self._evictable[page] = None
                else:
                    self._blank.append(page)

    def check(self, held: list[int]) -> None:
        """Assert that `held`, with repeats, is exactly what is held, and that no page is lost."""
        assert sorted(held) == sorted(page for page, count in self._holders.items() for _ in range(count))
        assert sorted([*self._holders, *self._evictable, *self._blank]) == list(range(self._touched))
        assert self._page_of == {digest: page for page, digest in self._hash_of.items()}
        assert self._hash_of.keys() - self._holders.keys() == self._evictable.keys()
