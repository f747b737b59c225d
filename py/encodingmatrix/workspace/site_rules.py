"""The rules of `check` that need more than a document's analysis. The scanning package reports their findings."""

from ..rules.rule import define_rule

UTF_8_REQUIRED_RULE = define_rule(
    "utf-8-required",
    "error",
    "The file is not UTF-8",
    cause="With `--require-utf8`: a text file has another encoding, or invalid bytes.",
    fix_help="Run `encodingmatrix fix`, which names the option for each file that it leaves.",
    is_fixable=True,
)(lambda _: ())
FILE_NAME_RULE = define_rule(
    "file-name-not-utf-8",
    "error",
    "The file's path is not UTF-8",
    cause="Browsers request paths in UTF-8, so links must spell out its bytes. A warning without `--require-utf8`.",
    fix_help="Run `encodingmatrix fix --rename-files`, which updates the links too.",
)(lambda _: ())
PHP_DEFAULT_CHARSET_RULE = define_rule(
    "php-default-charset",
    "warning",
    "PHP's default header overrides the meta tag",
    cause="PHP sends `charset=UTF-8` by default, and nothing in the site changes that for a legacy page.",
    fix_help="Call `header()`, or give your server's header with `--content-type`.",
)(lambda _: ())

SITE_RULES = (UTF_8_REQUIRED_RULE, FILE_NAME_RULE, PHP_DEFAULT_CHARSET_RULE)
