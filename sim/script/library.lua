-- Makes the globals that a user's script sees, from Lua's basic, math, string and table libraries.
--
-- Lua counts the steps of Lua code, but not the work inside its own functions. So each one that can
-- take long first pays for its worst case, with `spend`. Those whose results would depend on
-- addresses or on the clock are replaced.
local spend, wrap, write_line, seed = ...

local find, gsub, format, rep, byte = string.find, string.gsub, string.format, string.rep, string.byte
local concat, insert, remove, unpack = table.concat, table.insert, table.remove, table.unpack
local match, gmatch, randomseed = string.match, string.gmatch, math.randomseed

-- So many comparisons of characters, or moves of values, count as one step.
local CHARACTERS_PER_STEP, VALUES_PER_STEP = 32, 2

-- Sorting and iteration.

local function is_less(a, b)
    return a < b
end

-- A merge sort, which is stable. Lua's own sort chooses its pivots by the clock.
local function sort(list, precedes)
    precedes = precedes or is_less
    local count, width = #list, 1
    while width < count do
        local merged = {}
        for first = 1, count, 2 * width do
            local middle, last = first + width, math.min(first + 2 * width - 1, count)
            local left, right = first, middle
            for index = first, last do
                if right <= last and (left >= middle or precedes(list[right], list[left])) then
                    merged[index], right = list[right], right + 1
                else
                    merged[index], left = list[left], left + 1
                end
            end
        end
        table.move(merged, 1, count, 1, list)
        width = 2 * width
    end
end

local KEY_TYPES = {number = 1, string = 2, boolean = 3}

local function key_precedes(a, b)
    if type(a) ~= type(b) then
        return KEY_TYPES[type(a)] < KEY_TYPES[type(b)]
    end
    if type(a) == "boolean" then
        return b and not a
    end
    return a < b
end

local function list_keys(map)
    if type(map) ~= "table" then
        error("pairs and next need a table, not " .. type(map))
    end

    -- Only a job and a node have a metatable. They get each field when it is first read.
    local metatable = getmetatable(map)
    if metatable then
        metatable.fill(map)
    end

    local keys = {}
    for key in next, map do
        if not KEY_TYPES[type(key)] then
            error("pairs and next need keys that are numbers, strings or booleans")
        end
        keys[#keys + 1] = key
    end
    return keys
end

local function sorted_pairs(map)
    local keys, index = list_keys(map), 0
    sort(keys, key_precedes)
    return function()
        repeat
            index = index + 1
        until index > #keys or map[keys[index]] ~= nil
        return keys[index], map[keys[index]]
    end
end

local function sorted_next(map, after)
    local least
    for _, key in ipairs(list_keys(map)) do
        if (after == nil or key_precedes(after, key)) and (least == nil or key_precedes(key, least)) then
            least = key
        end
    end
    return least, map[least]
end

-- Strings.

local function without_address(value)
    if type(value) == "table" or type(value) == "function" then
        return type(value)
    end
    return value
end

local function length(value)
    return #tostring(without_address(value))
end

-- In the worst case, a match tries each way to divide the text among its start and its repeats.
local function spend_on_match(text, pattern, is_plain)
    local characters, repeats, options = length(text), 0, 0
    if type(pattern) == "string" and not is_plain then
        local items = gsub(gsub(pattern, "%%[b1-9]", "*"), "%%.", "x")
        repeats = select(2, gsub(items, "[*+-]", ""))
        options = select(2, gsub(items, "?", ""))
    end

    local ways = 2.0 ^ options
    for count = 1, repeats + 1 do
        ways = ways * (characters + count) / count
    end
    spend(ways * (length(pattern) + 1) / CHARACTERS_PER_STEP)
end

function string.find(text, pattern, start, is_plain)
    spend_on_match(text, pattern, is_plain)
    return find(text, pattern, start, is_plain)
end

function string.match(text, pattern, start)
    spend_on_match(text, pattern)
    return match(text, pattern, start)
end

function string.gmatch(text, pattern, start)
    spend_on_match(text, pattern)
    return gmatch(text, pattern, start)
end

function string.gsub(text, pattern, replacement, most)
    spend_on_match(text, pattern)
    spend(length(text) * length(replacement) / CHARACTERS_PER_STEP)
    return gsub(text, pattern, replacement, most)
end

function string.rep(text, count, separator)
    spend(tonumber(count or 0) or 0)
    return rep(text, count, separator)
end

function string.byte(text, first, last)
    spend(last and length(text) / VALUES_PER_STEP or 0)
    return byte(text, first, last)
end

function string.format(pattern, ...)
    spend(length(pattern) / VALUES_PER_STEP)
    if type(pattern) == "string" and find(gsub(pattern, "%%%%", ""), "%%[-%d]*p") then
        error("a script sees no addresses, so string.format has no %p")
    end

    local values = table.pack(...)
    for index = 1, values.n do
        values[index] = without_address(values[index])
    end
    return format(pattern, unpack(values, 1, values.n))
end

-- A string's methods come from this very table.
string.dump, string.pack, string.packsize, string.unpack = nil, nil, nil, nil

-- Tables.

local function spend_on_range(list, first, last)
    if type(list) == "table" then
        spend(((last or #list) + 0.0 - (first or 1)) / VALUES_PER_STEP)
    end
end

local tables = {pack = table.pack, sort = sort}

function tables.concat(list, separator, first, last)
    spend_on_range(list, first, last)
    return concat(list, separator, first, last)
end

function tables.unpack(list, first, last)
    spend_on_range(list, first, last)
    return unpack(list, first, last)
end

function tables.insert(list, ...)
    if select("#", ...) > 1 then
        spend_on_range(list, (...))
    end
    return insert(list, ...)
end

function tables.remove(list, position)
    if position then
        spend_on_range(list, position)
    end
    return remove(list, position)
end

-- Printing.

local function print(...)
    local texts = table.pack(...)
    for index = 1, texts.n do
        texts[index] = tostring(without_address(texts[index]))
    end
    write_line(concat(texts, " ", 1, texts.n))
end

-- Random numbers follow from the run's seed.

randomseed(seed)

local numbers = {}
for name, value in next, math do
    numbers[name] = value
end

function numbers.randomseed(given)
    randomseed(given or seed)
end

-- The globals.

for _, name in ipairs({"find", "match", "gmatch", "gsub", "rep", "byte", "format"}) do
    string[name] = wrap(string[name])
end
for name, value in next, tables do
    tables[name] = wrap(value)
end

local globals = {
    _VERSION = _VERSION,
    assert = assert,
    error = error,
    ipairs = ipairs,
    math = numbers,
    next = wrap(sorted_next),
    pairs = wrap(sorted_pairs),
    pcall = pcall,
    print = wrap(print),
    select = select,
    string = {},
    table = tables,
    tonumber = tonumber,
    tostring = function(value) return tostring(without_address(value)) end,
    type = type,
}
for name, value in next, string do
    globals.string[name] = value
end
globals._G = globals
return globals
