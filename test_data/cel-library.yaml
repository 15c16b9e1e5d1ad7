# Kubernetes' CEL library. Each expression becomes a rule on a string whose new value, `self`, is "x".
# Those under `hold` are true. Those under `fail` end in an error, whatever they are compared with.
# A server takes the functions of `hold since 1.35` in a new rule only from that release on.
# The unit tests hold the policy to this, and the e2e tests hold a real API server to it.
hold:
# URLs
- isURL('https://a.example') && isURL('/path') && isURL('*') && isURL('mailto:a@b') && isURL('//a') && isURL('http://')
- "!isURL('') && !isURL('a.example') && !isURL('../a') && !isURL(':a') && !isURL('1a://b') && !isURL('https://a\\n')"
- "!isURL('https://a:b') && !isURL('https://a b/') && !isURL('https://a/%zz') && !isURL('https://[::1') && !isURL('https://%41')"
- "isURL('https://a/b c') && isURL('https://a/?%zz') && isURL('https://é.example') && !isURL('https://a#b') && !isURL('https://a b@c')"
- url('HTTPS://A.example').getScheme() == 'https' && url('/a').getScheme() == '' && url('HTTPS://A.example').getHost() == 'A.example'
- url('https://u:p@a:80/').getHost() == 'a:80' && url('https://a:80/').getHostname() == 'a' && url('https://a:80/').getPort() == '80'
- url('https://[::1]:80/').getHostname() == '::1' && url('https://[::1]/').getHost() == '[::1]' && url('https://[::1]/').getPort() == ''
- url('https://a/b c/é').getEscapedPath() == '/b%20c/%C3%A9' && url('https://a/%2f!').getEscapedPath() == '/%2f!'
- url('https://a').getEscapedPath() == '' && url('https://a/b#c').getEscapedPath() == '/b' && url('a:b').getEscapedPath() == ''
- url('//a/b').getHost() == 'a' && url('///a').getEscapedPath() == '///a' && url('/ %2f!').getEscapedPath() == '/%20/%21'
- "url('/?a=1&b&a=x+y%21&c=%zz&d=1;e').getQuery() == {'a': ['1', 'x y!'], 'b': ['']} && url('/').getQuery().size() == 0"
- url('HTTP://a/b c') == url('http://a/b%20c') && url('http://a/') != url('http://a') && url('http://a/#b') != url('http://a/#c')
# Addresses and ranges
- isIP('192.0.2.1') && isIP('::1') && !isIP('192.0.2.01') && !isIP('::ffff:192.0.2.1') && !isIP('fe80::1%eth0') && !isIP('1.2.3')
- ip.isCanonical('2001:db8::a') && !ip.isCanonical('2001:DB8::A') && !ip.isCanonical('2001:db8:0:0:0:0:0:a')
- ip('0.0.0.0').isUnspecified() && ip('::').isUnspecified() && ip('127.1.1.1').isLoopback() && !ip('::2').isLoopback()
- ip('224.0.0.9').isLinkLocalMulticast() && !ip('224.0.1.9').isLinkLocalMulticast() && ip('ff12::1').isLinkLocalMulticast()
- ip('169.254.0.9').isLinkLocalUnicast() && ip('febf::1').isLinkLocalUnicast() && !ip('fec0::1').isLinkLocalUnicast()
- ip('10.0.0.1').isGlobalUnicast() && ip('fd00::1').isGlobalUnicast() && !ip('255.255.255.255').isGlobalUnicast()
- "['0.0.0.0', '127.0.0.1', '239.0.0.1', 'fe80::1'].all(a, !ip(a).isGlobalUnicast())"
- string(ip('2001:DB8:0::1')) == '2001:db8::1' && ip('::1').family() == 6 && ip('::1') == ip('0::1')
- isCIDR('10.0.0.1/8') && !isCIDR('10.0.0.0') && !isCIDR('10.0.0.0/33') && !isCIDR('10.0.0.0/08')
- string(cidr('10.1.2.3/8').masked()) == '10.0.0.0/8' && cidr('10.1.2.3/8').ip() == ip('10.1.2.3') && cidr('::/12').prefixLength() == 12
- cidr('10.1.2.3/8').containsIP('10.9.9.9') && !cidr('::/0').containsIP(ip('10.9.9.9')) && !(cidr('10.1.2.3/8') in [cidr('10.0.0.0/8')])
- cidr('10.0.0.0/8').containsCIDR('10.1.0.0/16') && !cidr('10.0.0.0/16').containsCIDR(cidr('10.0.0.0/8'))
# Named formats
- "!format.dns1123Label().validate('a-1').hasValue() && format.dns1123Label().validate('a.b').hasValue()"
- "!format.dns1123Subdomain().validate('a.b').hasValue() && format.dns1123Subdomain().validate('a..b').hasValue()"
- format.dns1035Label().validate('1a').hasValue() && format.dns1035Label().validate('a1') in [optional.none()]
- "!format.qualifiedName().validate('a.b/C_d').hasValue() && format.qualifiedName().validate('A/b').hasValue()"
- "!format.dns1123LabelPrefix().validate('a-').hasValue() && format.dns1123LabelPrefix().validate('-').hasValue()"
- "!format.dns1123SubdomainPrefix().validate('a.b-').hasValue() && !format.dns1035LabelPrefix().validate('1-').hasValue()"
- "!format.labelValue().validate('').hasValue() && format.labelValue().validate('a/b').value().size() == 1"
- "!format.uri().validate('/a').hasValue() && format.uri().validate('a').hasValue()"
- "!format.uuid().validate('123E4567e89b-12d3a456426614174000').hasValue() && format.uuid().validate('123e4567').hasValue()"
- "!format.byte().validate('+w==').hasValue() && format.byte().validate('YQ').hasValue() && format.byte().validate('').hasValue()"
- "!format.date().validate('2028-02-29').hasValue() && format.date().validate('2029-02-29').hasValue()"
- "!format.datetime().validate('2030-01-01t00:00:00.5z').hasValue() && format.datetime().validate('2030-01-01T00:00:00').hasValue()"
- format.named('labelValue').value().validate('-').hasValue() && !format.named('other').hasValue()
- "['a'].all(format, format.startsWith('a'))"
# Times
- timestamp('2030-03-02T04:05:06.789Z').getFullYear() == 2030 && timestamp('2030-03-02T04:05:06.789Z').getMonth() == 2
- "[timestamp('2030-03-02T04:05:06.789Z')].all(t, t.getDayOfYear() == 60 && t.getDayOfMonth() == 1 && t.getDate() == 2 && t.getDayOfWeek() == 6)"
- "[timestamp('2030-03-02T04:05:06.789+01:00')].all(t, t.getHours() == 3 && t.getMinutes() == 5 && t.getSeconds() == 6 && t.getMilliseconds() == 789)"
- "[timestamp('2030-01-01T00:00:00Z')].all(t, t.getFullYear('-00:30') == 2029 && t.getMinutes('+05:45') == 45 && t.getHours('UTC') == 0)"
- timestamp('2030-07-01T00:00:00Z').getHours('Europe/Berlin') == 2 && timestamp('2030-01-01T00:00:00Z').getHours('Europe/Berlin') == 1
- int(timestamp('1970-01-01T00:01:00.9Z')) == 60 && timestamp(60) == timestamp('1970-01-01T01:01:00+01:00')
- string(timestamp('2030-01-01T00:00:00.50-01:30') + duration('1h')) == '2030-01-01T01:00:00.5-01:30' && string(timestamp(0)) == '1970-01-01T00:00:00Z'
- string(duration('1m0.5s')) == '60.5s' && duration('90m').getHours() == 1 && duration('90m').getMinutes() == 90 && duration('1.5s').getMilliseconds() == 1500
- type(duration('1s')) in [google.protobuf.Duration] && !(type(timestamp(0)) in [type(duration('1s'))])
- "[duration('1s'), duration('2s')].sum() == duration('3s') && [timestamp(2), timestamp(1)].min() == timestamp(1)"
# Quantities and versions
- isQuantity('1e3') && isQuantity('+.5Ki') && isQuantity('1e99') && !isQuantity('1K') && !isQuantity('') && !isQuantity('1 Gi')
- quantity('1k').isInteger() && quantity('1.5k').asInteger() == 1500 && quantity('2Gi').asInteger() == 2147483648
- "!quantity('1000m').isInteger() && !quantity('1.0').isInteger() && !quantity('1.5Gi').isInteger() && !quantity('1Ei').isInteger()"
- quantity('1k').add(5).sub(quantity('1')).asInteger() == 1004 && !quantity('500m').add(quantity('500m')).isInteger()
- sign(quantity('-1m')) == -1 && quantity('500m').asApproximateFloat() == 0.5 && quantity('1000m') == quantity('1')
- quantity('1Ki').isGreaterThan(quantity('1k')) && quantity('1').compareTo(quantity('2')) == -1
- isSemver('1.2.3-a+b') && !isSemver('v1.2.3') && isSemver('v01.2', true) && !isSemver('1.2-a', true) && !isSemver('1..3', true) && !isSemver('', true)
- semver('1.2.3+a') == semver('1.2.3+b') && semver('1.2.3-a').isLessThan(semver('1.2.3')) && semver('1.2.3').minor() == 2 && semver('1.2.3').patch() == 3
# Lists, sets, maps and optionals
- "[1, 2, 1].lastIndexOf(1) == 2 && [1].indexOf(2) == -1 && ![2, 1].isSorted() && [1, 2].max() == 2"
- sets.equivalent([1, 1, 2], [2, 1]) && sets.intersects([1], [2, 1]) && !sets.contains([1], [2])
- "[1, 2].first().value() == 1 && [1, 2].last().value() == 2 && ![1].filter(v, v > 1).first().hasValue()"
- optional.unwrap([optional.of(1), optional.none()]) == [1] && [optional.of(1)].unwrapOpt() == [1] && !optional.ofNonZeroValue('').hasValue()
- "[?optional.none(), ?optional.of(1)] == [1] && {?'a': optional.of(1)} == {'a': 1} && optional.none().or(optional.of(1)).value() == 1"
- "[5, 6].transformList(i, v, i + v) == [5, 7] && [5, 6].transformList(i, v, i > 0, v) == [6] && {'a': 1}.transformList(k, v, k) == ['a']"
- "{'a': 1, 'b': 2}.transformMap(k, v, v > 1, v * 2) == {'b': 4} && [5].transformMap(i, v, v + 1) == {0: 6}"
- "{'a': 1}.transformMapEntry(k, v, {v: k}) == {1: 'a'} && [5, 6].transformMapEntry(i, v, i > 0, {v: i}) == {6: 1}"
- "[1, 2].existsOne(i, v, v == 2) && [1, 2].exists(i, v, i == 1) && [1, 2].exists_one(v, v > 1) && [1, 2].map(v, v > 1, v * 2) == [4]"
- 1 < 1.5 && 2u > 1 && dyn(1) == 1.0 && -7 / 2 == -3 && -7 % 2 == -1 && int(2.9) == 2 && double('1e3') == 1000.0 && bool('true')
# Strings and patterns
- "'héllo'.charAt(1) == 'é' && 'héllo'.indexOf('l') == 2 && 'héllo'.lastIndexOf('l', 2) == 2 && 'héllo'.substring(1, 3) == 'él' && size('é') == 1"
- "'aaa'.replace('a', 'b', 2) == 'bba' && 'ab'.replace('', '-') == '-a-b-' && 'aa'.replace('a', 'b', -1) == 'bb'"
- "'a,b,c'.split(',', 2) == ['a', 'b,c'] && ''.split(',') == [''] && 'ab'.split('') == ['a', 'b'] && ' a\\n'.trim() == 'a' && 'é a'.upperAscii() == 'é A'"
- "'%s is %d, %.1f'.format([self, 1, 1.26]) == 'x is 1, 1.3' && strings.quote('a\"') == '\"a\\\\\"\"' && string(1.5) == '1.5' && b'a' + b'b' == bytes('ab')"
- "'a1b22c3'.findAll('[0-9]+') == ['1', '22', '3'] && 'a1b2'.findAll('[0-9]', 1) == ['1'] && 'a'.find('b') == '' && matches('ab', '^a')"
- "'{a}'.matches('^{.*}$') && 'a{,2}'.matches('^a{,2}$') && '[&'.matches('^[[&&]+$') && 'a-.'.matches(r'^[\\w-.]+$') && ']'.matches('[]]')"
- "'<a>'.matches(r'^\\<a\\>$') && 'a.*'.matches(r'^\\Qa.*\\E$') && 'A'.matches(r'\\101\\z') && 'a1'.matches('^[[:alpha:][:digit:]]+$') && 'a'.matches(r'^[^\\W\\d]$')"
- "!'é'.matches(r'\\w') && !'\\v'.matches(r'\\s') && 'AB'.matches('^(?i)[a-c]b$') && !'a\\n'.matches('^a$') && 'é'.matches(r'^[^\\x00-\\x7F]$')"
- "'é1'.matches(r'^[\\p{L}\\pN]+$') && !'a'.matches(r'\\P{Ll}') && 'α'.matches(r'\\p{Greek}')"
# An error gives way to a value that decides
- int(self) == 1 || true
- "!(url(self).getHost() == '' && false)"
hold since 1.35:
- "[3, 1, 2].sort() == [1, 2, 3] && ['bb', 'a', 'ccc'].sortBy(s, -size(s)) == ['ccc', 'bb', 'a'] && [1, 2].reverse() == [2, 1]"
- lists.range(3) == [0, 1, 2] && lists.range(0) == [] && [1, 2, 3].slice(1, 2) == [2] && [[1], [2, 3]].flatten() == [1, 2, 3]
- "[1, 2, 1].distinct() == [1, 2] && [[[1]], [[2]]].flatten(2) == [1, 2]"
fail:
- url(self)
- url('https://a/b#%zz')
- ip(self)
- ip.isCanonical(self)
- cidr(self)
- cidr('10.0.0.0/8').containsIP(self)
- quantity(self)
- quantity('1.5').asInteger()
- semver(self)
- timestamp(self)
- "timestamp('9999-12-31T23:59:59Z') + duration(self == 'x' ? '1s' : '0s')"
- "duration(self == 'x' ? '1d' : '0s')"
- int(self)
- double(self)
- bool(self)
- 1 / (size(self) - 1)
- 9223372036854775807 + size(self)
- "[1][size(self)]"
- "{'a': 1}[self]"
- "[1].filter(v, v > 1).min()"
- self.substring(2)
- self.charAt(2)
- "{'a': 1}[?self].value()"
- "[1, 1].transformMapEntry(i, v, {v: i})"
