"""Reading an exception: the usual slips of someone who knows R, or is new to NumPy."""

import re

R_FUNCTIONS = {
    "c": "np.array([...])", "length": "len", "seq": "np.linspace", "rep": "np.full",
    "sd": "np.std", "which": "np.flatnonzero", "sapply": "a list comprehension",
    "ifelse": "np.where", "lgamma": "special.gammaln", "abline": "axhline or axvline",
    "TRUE": "True", "FALSE": "False", "NULL": "None", "cat": "print",
}  # fmt: skip
R_PREFIXES = {"d": "pdf", "p": "cdf", "q": "ppf", "r": "rvs"}
R_DISTRIBUTIONS = "exp|gamma|beta|binom|nbinom|pois|norm|unif|t|chisq"
NUMPY = "exp|log|log10|sqrt|mean|median|var|std|prod|cumsum|quantile|percentile|linspace|array"

# What a cell looks like when R is the cause. R's `a <- 1` is a comparison in Python.
ARROW = r"^\s*\w+\s*<-"
ARROW_SAID = 'Python assigns with `=`. R\'s `<-` is read as "less than minus".'
IN_SOURCE = {
    ARROW: ARROW_SAID,
    r"\bfunction\s*\(": "That is R's way to write a function. Python starts one with `def`.",
    r"^\s*(for|if|while)\s*\(.*\{\s*$": "Python has no braces. End the line with `:` and indent.",
}

# Each is searched for in "Type: message", and the first that is found counts.
IN_ERROR = {
    r"bitwise_xor|for \^": "In Python a power is `**`, not `^`.",
    r"'(int|float|numpy\.\w+)' object is not callable": (
        "A number or array is followed by `(`. Either a `*` is missing before the bracket, or "
        "you need square brackets, or a variable has taken the name of a function such as `sum`."
    ),
    r"'(function|method|builtin_function_or_method|.*ufunc|.*Dispatcher)' object is not subscr": (
        "A function is called with round brackets, not square ones."
    ),
    r"(operand type|not supported between).*'(builtin_function_or_method|method|function)'": (
        "A function is used as if it were a number. Call it, with brackets after its name."
    ),
    r"operand type.*_frozen|_frozen' object": (
        "A name such as `stats.gamma` is a distribution, not a number. Call one of its methods; "
        "or, for the gamma function, use `special.gamma`."
    ),
    r"(operand type|not supported between).*'NoneType'|'NoneType' object|NoneType which has no": (
        "Something here is None. A function with no `return` gives None, and so does `.sort()`."
    ),
    r"(operand type|not supported between).*'(list|range)'|multiply sequence|concatenate list"
    r"|'list' object has no attribute|list indices must be|unary -: 'list'": (
        "A plain list is used as an array. Only NumPy arrays do arithmetic and comparisons entry "
        "by entry, so wrap the list in `np.array`."
    ),
    r"(operand type|not supported between).*'tuple'|tuple' object has no attribute": (
        "Several values, such as all that a function returned, are used as one. Unpack them first."
    ),
    r"(operand type|not supported between).*'str'|concatenate str": (
        "Text and a number are combined as if both were numbers, or both text."
    ),
    r"truth value of an array": (
        "A whole list or array went to something that takes one value at a time, such as an `if` "
        "or `axvline`. Loop over the values."
    ),
    r"(length-1|size-1|0-dimensional) arrays can be converted": (
        "A function for single numbers, such as `math.log`, got a whole array. Use NumPy's."
    ),
    r"math domain error|expected a positive input": (
        "`math.log` stops at 0 or below, where `np.log` only warns."
    ),
    r"ZeroDivisionError": "Something is divided by 0. Plain Python stops there; NumPy only warns.",
    r"OverflowError|int too large": "A number overflowed. Work with logarithms.",
    r"unexpected keyword argument '(rate|lambda_?|lam)'": (
        "SciPy and NumPy have no `rate` argument, as R has. They take `scale`, which is 1 / rate."
    ),
    r"keyword argument '(main|xlab|ylab)'": (
        r"`\1=` is R. In Python, write `ax.set(title=..., xlabel=..., ylabel=...)`."
    ),
    r"keyword argument '(col|lty|lwd|breaks|type|h|v|probs|length|by|prob)'": (
        r"`\1=` is R's name for an argument, and Python's function does not take it."
    ),
    r"unexpected keyword argument '(title|xlabel|ylabel)'": (
        r"That call takes no `\1=`. Look up its arguments, or put that in `ax.set(...)`."
    ),
    r"unexpected keyword argument '(\w+)'": r"That function has no argument called `\1`.",
    r"multiple values for (?:keyword )?argument '(\w+)'": (
        r"`\1` is given twice, once by its position and once by name."
    ),
    r"\barray\(\) takes|Cannot interpret '.*' as a data type": (
        "`np.array` takes one list, in square brackets, unlike R's `c`."
    ),
    r"(list|tuple) expected at most 1": (
        r"Python's `\1` is not R's. To group several values, write them with commas between."
    ),
    r"must be a .*number, not (array|\[|\()": (
        "That function takes one number at a time, not a vector of them. Call it in a loop."
    ),
    r"cannot assign to literal": (
        "A number stands on the left of `=`. Did you type the digit 1 for the letter l?"
    ),
    r"cannot assign to (expression|function call)": (
        "A formula stands on the left of `=`, where a name is needed. Solve for that name first."
    ),
    r"missing \d+ required (?:positional )?arguments?:? (.*)": (
        r"A call leaves out an argument that the function needs: \1."
    ),
    r"takes .*positional arguments? but": (
        "A function got more arguments than it takes. Compare the call with its `def` line."
    ),
    r"'Text' object is not callable|'Axes' object has no attribute '(title|[xy]label|[xy]lim)'": (
        "On an Axes these begin with `set_`: `set_title`, `set_xlabel`, `set_ylabel`, `set_ylim`."
    ),
    r"'str' object has no attribute '[gs]et_": (
        "A title or label was assigned with `=`. Call `set_title(...)`, and draw the plot again."
    ),
    r"'str' object is not callable": (
        "A function was replaced by text, as in `plt.title = ...`. Restart the kernel, and call it."
    ),
    r"'Generator' object has no attribute '(\w+)'": (
        r"NumPy's generator has no `\1`. Its methods have names such as `binomial` and `poisson`."
    ),
    r"(?:module '([\w.]+)'|'([\w.]+)' object) has no attribute '(\w+)'": (
        r"`\1\2` has nothing called `\3`. Check the spelling, and which library it is from."
    ),
    r"Quantiles must be in the range": (
        "`np.quantile` counts from 0 to 1, and `np.percentile` from 0 to 100. The data come first."
    ),
    r"values to unpack|cannot unpack": (
        "The number of names on the left of `=` is not the number of values on the right."
    ),
    r"could not be broadcast|shape mismatch|same first dimension|boolean index did not match": (
        "Two arrays that should pair up entry by entry have different lengths."
    ),
    r"zero-size array|empty sequence|iterable argument is empty|axis 0 with size 0": (
        "The selection is empty: no entry meets your condition. Does it test the right variable?"
    ),
    r"out of bounds|index out of range": (
        "A position is past the end. Python counts from 0, so the last is one less than the length."
    ),
    r"cannot be interpreted as an integer|expected a sequence of integers|only integers, slices": (
        "A count, a position or a factorial got a decimal number. To Python, even `2.0` is one."
    ),
    r"has no len\(\)|not iterable|invalid index to scalar|'(int|float)' object is not subscr": (
        "One number is used where an array of them is needed."
    ),
    r"UnboundLocalError.*'(\w+)'": (
        r"Your function reaches `\1` before any line has set it, as when an `if` lacks its `else`."
    ),
    rf"name '({NUMPY})' is not defined": r"Unlike in R, `\1` is not built in. Write `np.\1`.",
    r"name 'gamma' is not defined": "`gamma` needs its library: the function is `special.gamma`.",
    r"name '(math|scipy|numpy|pd|random|statistics)' is not": r"`\1` has not been imported.",
    r"name '([a-z])' is not defined": (
        r"Nothing is called `\1` yet. Give it a value first; or if you mean the letter, quote it."
    ),
    r"name '(\w+)' is not defined": (
        r"Nothing is called `\1` yet. Check its spelling and capitals, and that it is defined "
        "before it is used."
    ),
    r"IndentationError|TabError|'return' outside function": (
        "The indentation is uneven. Indent every line of a function or loop by the same amount."
    ),
    r"was never closed|unmatched '|does not match opening": "The brackets do not pair up.",
    r"expected ':'": "A line that starts with `def`, `if`, `else` or `for` must end with `:`.",
    r"invalid decimal literal": (
        "A number runs into a name. A product needs its `*`, and a name cannot start with a digit."
    ),
    r"positional argument follows keyword": "Arguments without names must come before named ones.",
}


def explain(error: str, message: str, source: str = "") -> str:
    """A sentence that names the slip behind an exception, or nothing. `source` is its cell."""
    if re.search(r"[=(] *\d{1,3},000\b", source):
        return "A comma splits a number in two. Write `100_000` or `100000`, not `100,000`."
    if error in ("NameError", "SyntaxError"):
        for pattern, sentence in IN_SOURCE.items():
            if re.search(pattern, source, re.M):
                return sentence
    unknown = re.match(r"name '(\w+)' is not defined", message)
    if unknown and (python := _in_python(unknown[1], source)):
        return f"`{unknown[1]}` is R. In Python, use `{python}`."
    for pattern, sentence in IN_ERROR.items():
        if found := re.search(pattern, f"{error}: {message[:300]}"):
            return found.expand(sentence)
    return ""


def _in_python(name: str, source: str) -> str:
    if found := re.fullmatch(f"([dpqr])({R_DISTRIBUTIONS})", name):
        family = {"exp": "expon", "pois": "poisson", "unif": "uniform", "chisq": "chi2"}
        is_mass = found[1] == "d" and found[2] in ("binom", "nbinom", "pois")
        method = "pmf" if is_mass else R_PREFIXES[found[1]]
        return f"stats.{family.get(found[2], found[2])}.{method}" if f"{name}(" in source else ""
    return "" if name == "c" and not re.search(r"\bc\(", source) else R_FUNCTIONS.get(name, "")
