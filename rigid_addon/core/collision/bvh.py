"""Trees of boxes, which divide space: one over the bodies, and one over the pieces of each concave shape."""

from ..compiled.decorators import inlined_kernel, kernel
from ..compiled.lists import append, pop, resize
from ..compiled.records import List
from ..math.algebra import NO_BOX, X_AXIS, Y_AXIS, Z_AXIS, Box, box_gap, centre, dot, union
from ..state.search import Search
from ..state.shapes import Node


@inlined_kernel
def is_empty(box: Box) -> bool:
    return box.low.x > box.high.x


@kernel
def _halve(boxes: List[Box], order: List[int], first: int, last: int) -> int:
    """Parts a run of boxes across the middle of their widest spread, and returns where the second part starts."""
    spread = NO_BOX
    for index in range(first, last):
        middle = centre(boxes[order[index]])
        spread = union(spread, Box(middle, middle))
    width = spread.high - spread.low
    axis = X_AXIS if width.x >= max(width.y, width.z) else Y_AXIS if width.y >= width.z else Z_AXIS
    cut, split = dot(centre(spread), axis), first
    for index in range(first, last):
        item = order[index]
        order[index], order[split] = order[split], item
        split += dot(centre(boxes[item]), axis) < cut
    return split if first < split < last else (first + last) // 2


@kernel
def build_tree(tree: List[Node], search: Search) -> None:
    """Over those of search.boxes that are not empty."""
    boxes, order, stack = search.boxes, search.order, search.stack
    resize(order, 0)
    for item in range(len(boxes)):
        if not is_empty(boxes[item]):
            append(order, item)
    resize(tree, max(2 * len(order) - 1, 0))
    resize(stack, 0)
    if len(order) == 0:
        return
    tree[0].child, tree[0].count, used = 0, len(order), 1
    append(stack, 0)
    while len(stack):
        node = tree[pop(stack)]
        first = node.child  # until it is split, a node holds the start of its run here
        if node.count == 1:
            node.child = ~order[first]
            continue
        split = _halve(boxes, order, first, first + node.count)
        left, right = tree[used], tree[used + 1]
        left.child, left.count = first, split - first
        right.child, right.count = split, node.count - left.count
        node.child = used
        append(stack, used + 1)
        append(stack, used)
        used += 2
    refit_tree(tree, boxes)


@kernel
def refit_tree(tree: List[Node], boxes: List[Box]) -> None:
    for index in range(len(tree) - 1, -1, -1):
        node = tree[index]
        node.box = boxes[~node.child] if node.child < 0 else union(tree[node.child].box, tree[node.child + 1].box)


@kernel
def list_nodes(tree: List[Node], box: Box, most: int, queue: List[int], found: List[int]) -> None:
    """The leaves that meet a box or, if they are more than so many, branches that hold them.

    It goes level by level and takes no branch on a box, since none could be foreseen.
    """
    resize(queue, min(len(tree), 64 * most) + 2)
    resize(found, most + 2)
    queue[0] = found[0] = done = 0
    meets = box_gap(tree[0].box, box) <= 0
    queued, leaves = int(meets & (tree[0].child >= 0)), int(meets & (tree[0].child < 0))
    while done < queued <= len(queue) - 2 and leaves + queued - done < most:
        first, done = tree[queue[done]].child, done + 1
        for number in (first, first + 1):
            meets, is_leaf = box_gap(tree[number].box, box) <= 0, tree[number].child < 0
            queue[queued] = found[leaves] = number
            queued, leaves = queued + (meets & (not is_leaf)), leaves + (meets & is_leaf)
    resize(found, leaves)
    for place in range(done, queued):
        append(found, queue[place])
