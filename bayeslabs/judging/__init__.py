"""Running a notebook against its tests, for `build` and `grade` alike."""
