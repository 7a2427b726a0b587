"""Two processes work on one tensor, whose memory comes from a shared-memory allocator."""

import multiprocessing
from multiprocessing.shared_memory import SharedMemory

import tensorcore as tc


class SharedAllocator:
    """Gives each tensor a segment of its own. Segments start on a page, which is aligned enough."""

    def __init__(self) -> None:
        self.segments: dict[int, SharedMemory] = {}  # by address

    def allocate(self, nbytes: int, alignment: int) -> memoryview | None:
        segment = SharedMemory(create=True, size=nbytes)
        self.segments[tc.asarray(segment.buf).data_ptr] = segment
        return segment.buf

    def close(self) -> None:
        """Call this once the tensors are gone: a segment refuses to close under them."""
        for segment in self.segments.values():
            segment.unlink()
            segment.close()


def square_in_place(name: str, dtype: str, layout: tc.Layout) -> None:
    segment = SharedMemory(name)
    shared = tc.from_layout(tc.asarray(segment.buf).view(dtype), layout)
    shared *= shared
    del shared
    segment.close()


def main() -> None:
    allocator = SharedAllocator()
    with tc.use_allocator(allocator):
        table = tc.arange(12.0).reshape(3, 4)
    name = allocator.segments[table.data_ptr].name

    # Only a name, a dtype and a layout travel; here, that of the last two columns.
    arguments = (name, table.dtype.name, table[:, 2:].layout)
    child = multiprocessing.get_context("spawn").Process(target=square_in_place, args=arguments)
    child.start()
    child.join()

    print(f"After the other process squared two columns:\n{table}")
    assert table.tolist() == [[0, 1, 4, 9], [4, 5, 36, 49], [8, 9, 100, 121]]
    del table
    allocator.close()


if __name__ == "__main__":
    main()
