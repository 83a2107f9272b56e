"""Where a face lies relative to another shape, and which faces each set operation keeps."""

OUTSIDE, INSIDE, ALONG, AGAINST = range(4)  # the last two: on its outline, facing the same way or not
# What each operation keeps of the first shape's faces, and of the second's.
KEPT = {
    "+": ({OUTSIDE, ALONG}, OUTSIDE),
    "&": ({INSIDE, ALONG}, INSIDE),
    "-": ({OUTSIDE, AGAINST}, INSIDE),
    "name": ({OUTSIDE, INSIDE, ALONG, AGAINST}, None),
}
