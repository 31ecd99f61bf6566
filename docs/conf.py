"""The site's settings. Its source folder is the project's root, so links need no rewriting."""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tools"))

project = html_title = "tfrecord-course"
author = "the tfrecord-course authors"
repository = os.environ.get("TFRECORD_COURSE_REPOSITORY", "")
extensions = ["myst_nb", "sphinx_copybutton", "website"]
root_doc = "README"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "docs/*.md",
    "notebooks/*.ipynb",
    "notebooks/*/*.ipynb",
]
exclude_patterns = ["**/.ipynb_checkpoints"]

nb_execution_mode = "off"
nb_code_prompt_show = "Show the code"
nb_code_prompt_hide = "Hide the code"
myst_heading_anchors = 3
# An exercise is always a fourth-level heading, whatever is above it. MyST closes the gap.
suppress_warnings = ["myst.header"]

html_theme = "sphinx_book_theme"
templates_path = ["../tools/website/templates"]
html_static_path = ["site.css", "../tools/website/static"]
html_css_files = ["site.css"]
html_js_files = ["site.js"]
html_copy_source = False
html_show_copyright = False
html_theme_options = {
    "home_page_in_toc": True,
    "use_download_button": False,
    "navbar_persistent": [],
}
