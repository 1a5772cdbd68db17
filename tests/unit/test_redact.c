/* Files lose their secrets, and nothing else. */
#include <string.h>

#include "base/path.h"
#include "policy/config/policy.h"
#include "policy/settings/redact.h"
#include "tests/unit/unit.h"

#define KEY                                                                                        \
	"-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEF\nS==\n-----END PRIVATE KEY-----"

static const struct format *format_named(const char *name)
{
	if (text_equal(name, "git"))
		return &format_git;
	return text_equal(name, "shell") ? &format_shell : format_of(path_join("/p", name));
}

static struct redaction redact(const char *name, const char *text)
{
	return settings_redact(text, format_named(name), NULL);
}

TEST(secrets_are_emptied)
{
	static const char *const rows[][3] = {
		{"shell", "export A=1 B_TOKEN=S C=2\n", "export A=1 B_TOKEN= C=2\n"},
		{"shell", "# don't\n[ x ] && PASSWORD='S S'\"S\"; b\n",
		 "# don't\n[ x ] && PASSWORD=; b\n"},
		{"shell", "export PEM=\"" KEY "\"\nb=1\n", "export PEM=\"\"\nb=1\n"},
		{"shell", "export TOKEN=S\\\nS\nb=1\n", "export TOKEN=\nb=1\n"},
		{"shell", "export \"TOKEN=S S\"\n", "export \"TOKEN=\"\n"},
		{"shell", "alias db='PGPASSWORD=S psql'\n", "alias db='PGPASSWORD= psql'\n"},
		{"shell", "alias a=\"b TOKEN=S\" c=\"d\"\n", "alias a=\"b TOKEN=\" c=\"d\"\n"},
		{"shell", "#export TOKEN=S\n# set -x TOKEN S1\n",
		 "#export TOKEN=\n# set -x TOKEN ''\n"},
		{"shell", "cat <<E\nit's\npassword: S\nE\nTOKEN=S",
		 "cat <<E\nit's\npassword: \nE\nTOKEN="},
		{"shell", "API_KEYS=(\n  S # it's\n  'S'\n)\nb=1", "API_KEYS=\nb=1"},
		{"shell", "and set -gx TOKEN S 'S' # c\nset a b\n",
		 "and set -gx TOKEN  # c\nset a b\n"},
		{"shell", "export TOKEN=S\r\nb=1\r\n", "export TOKEN=\r\nb=1\r\n"},
		{"fish_variables",
		 "SETUVAR --export A_TOKEN:S\\x2dS\nSETUVAR u:x\\x3a//a\\x3aS\\x40h\n",
		 "SETUVAR --export A_TOKEN:\nSETUVAR u:x\\x3a\\x2f\\x2fa\\x40h\n"},
		{".env", "\xef\xbb\xbfTOKEN=S S # c\r\nexport B_KEY = \"S\\\"\nS\"\rN=O'Brien\n",
		 "\xef\xbb\xbfTOKEN= # c\r\nexport B_KEY = \"\"\rN=O'Brien\n"},
		{".env", "PASSWORD: S#S\nmy token S\nwords\n", "PASSWORD: \n\nwords\n"},
		{".env", "TOKEN=`S\nS`\nKEY=S\n", "TOKEN=``\nKEY=\n"},
		{".env", "A=1\nPEM=" KEY "\nB=2\n", "A=1\nPEM=\nB=2\n"},
		{".npmrc", "a=b\n//r.example:8/:_authToken=S\n; _auth = S\n_password S\n",
		 "a=b\n//r.example:8/:_authToken=\n; _auth = \n\n"},
		{"pip.conf", "[g]\nextra =\n  https://a:S@h/?x=y\npassword:\n  S\n",
		 "[g]\nextra =\n  https://h/?x=y\npassword:\n  \n"},
		{".yarnrc", "\"//r.example/:_authToken\" \"S\"\n_authToken S\nregistry \"x\"\n",
		 "\"//r.example/:_authToken\" \"\"\n_authToken \"\"\nregistry \"x\"\n"},
		{"gradle.properties",
		 "a.proxyPassword:S\nb.proxyPassword S\\\n  S\nnexus=Tr0ub4dor\nc=d\n",
		 "a.proxyPassword:\nb.proxyPassword \nnexus=\nc=d\n"},
		{"gradle.properties",
		 "org.gradle.jvmargs=-Xmx2g -Da.password=S -Db\nu=https\\://a\\:S@h\n",
		 "org.gradle.jvmargs=-Xmx2g -Da.password= -Db\nu=https://h\n"},
		{".gemrc", ":rubygems_api_key: S\n:verbose: true\n",
		 ":rubygems_api_key: \"\"\n:verbose: true\n"},
		{".yarnrc.yml", "é: { b: c, npmAuthToken: &t S }\r\nd: *t\r\n",
		 "é: { b: c, npmAuthToken: &t \"\" }\r\nd: *t\r\n"},
		{".yarnrc.yml", "a:\n  npmAuthIdent: >-\n    S==\n\n    S\n  b: 1\n",
		 "a:\n  npmAuthIdent: \"\"\n  b: 1\n"},
		{".bundle/config", "BUNDLE_GEMS__EXAMPLE__COM: \"ann:S\"\nBUNDLE_PATH: v\n",
		 "BUNDLE_GEMS__EXAMPLE__COM: \"\"\nBUNDLE_PATH: v\n"},
		{"uv.toml",
		 "'é' = { 'token'  = 'Sé', b = 1 } # token = 'S'\r\nc.\"pass\\u0077ord\" = 'S'",
		 "'é' = { 'token'  = \"\", b = 1 } # token = ''\r\nc.\"pass\\u0077ord\" = \"\""},
		{"uv.toml", "secret = \"\"\"\nS\n\"\"\"\ntokens = [\n\"S]\",\n]\nb = 1\n",
		 "secret = \"\"\ntokens = [\n\"\",\n]\nb = 1\n"},
		{"uv.toml", "[[i]]\nu = 'https://a:S@h'\n[p.'https://a:S@h']\n",
		 "[[i]]\nu = \"https://h\"\n[p.'https://h']\n"},
		{".codex/config.toml",
		 "mcp_servers.a = {args = ['--api-key', 'S', '-v'], env.A = 'S'}\n",
		 "mcp_servers.a = {args = ['--api-key', \"\", '-v'], env.A = \"\"}\n"},
		{".mcp.json", "{\"é\": {\"TOKEN\": \"S\", /* c */ \"b\": [\"--token\", \"S\"],}}",
		 "{\"é\": {\"TOKEN\": \"\", /* c */ \"b\": [\"--token\", \"\"],}}"},
		{"git", "[url \"https://a:S@h/\"]\n\ta = b\n[x] token = \"S\" # c\n\tb = c\n",
		 "[url \"https://h/\"]\n\ta = b\n[x] token =  # c\n\tb = c\n"},
		{"git", "[credential]\nhelper = \"!f() { echo \\\npassword=S; }; f\"\n",
		 "[credential]\nhelper = \"!f() { echo password=; }; f\"\n"},
		{".m2/settings.xml",
		 "<s><!-- <password>S</password> --><password><![CDATA[S<]]>S</password><a/>"
		 "<url>http://a:S@h?a&amp;b</url></s>",
		 "<s><!-- <password></password> --><password></password><a/>"
		 "<url>http://h?a&#38;b</url></s>"},
	};

	TABLE_EACH (row, rows) {
		const struct redaction found = redact((*row)[0], (*row)[1]);

		if (!found.kind)
			fail_msg("nothing is found in %s (%s)", (*row)[1], found.fault);
		assert_string_equal(found.text, (*row)[2]);
		assert_null(redact((*row)[0], found.text).kind);
		assert_null(redact((*row)[0], found.text).fault);
	}
}

TEST(all_else_stays)
{
	static const char *const rows[][2] = {
		{"shell",
		 "export GH_TOKEN=\"$(gh auth token)\"\nalias pass=gopass\nKEYTIMEOUT=1\n"},
		{"shell",
		 "read -p \"Password: \" pw; echo \"token=\"; echo \"x\"\nlocal key=a token=$1\n"},
		{"shell", "# The token: see the vault\n[ \"$token\" = x ] && echo ${TOKEN:-no}\n"},
		{"shell",
		 "set -gx TOKEN (cat ~/token)\nset -o vi\ngrep -e '-----BEGIN PRIVATE KEY-----'"},
		{"shell", "case $1 in --password=*) a;; --token=?*|-t) b;; esac\nauth=basic\n"},
		{"shell", "sed 's/password=.*/password=X/' | sed -E \"s/token=[^&]+/token=X/\"\n"},
		{"shell", "grep -oP 'token=\\K.*'; docker build --secret id=npm,src=.npmrc .\n"},
		{"shell", "echo 'usage: x --token TOKEN' \"${TOKEN:-not set}\" 'token: missing'\n"},
		{".env", "PORT=3000\nAPI_KEY=\nURL=http://localhost:3000/a@b\nTOKEN=${OTHER}\n"},
		{"git",
		 "[url \"https://h/t/team/\"]\n\tinsteadOf = t:\n[alias]\n\ttoken = log -S x\n"},
		{"git",
		 "[user]\r\n\tsigningkey = 3AA5C343\r\n[credential]\r\n\thelper = store\r\n"},
		{".npmrc", "@secret:registry=https://secret.example:8443/@x\nalways-auth=true\n"},
		{"mise.toml", "[tools]\n1password = 'latest'\n[env]\nRUST_LOG = 'debug'\n"},
		{".cargo/config.toml",
		 "[patch.crates-io]\njsonwebtoken = { path = 'vendor/jwt' }\n"},
		{".yarnrc.yml",
		 "npmScopes:\n  design-tokens:\n    npmRegistryServer: https://h/\n"},
		{"gradle.properties", "kotlin.code.style=official\norg.gradle.jvmargs=-Xmx2048m\n"},
		{".m2/settings.xml", "<s><url><![CDATA[https://h/?a&b]]></url></s>"},
		{"ca.pem",
		 "-----BEGIN CERTIFICATE-----\nMIIEvQIBADANBg\n-----END CERTIFICATE-----\n"},
		{"talk.key", "Some words of prose.\n"},
	};

	TABLE_EACH (row, rows) {
		const struct redaction found = redact((*row)[0], (*row)[1]);

		if (found.kind || found.fault)
			fail_msg("%s gives %s (%s)", (*row)[1], found.text, found.fault);
	}
}

TEST(a_variable_that_passes_is_left_as_it_is)
{
	const char *const environment[] = {"A_TOKEN=passed", NULL};

	assert_string_equal(settings_redact("A_TOKEN=S B_TOKEN=S\nset -x A_TOKEN S\n",
					    &format_shell, environment)
				    .text,
			    "A_TOKEN=\"${A_TOKEN}\" B_TOKEN=\nset -x A_TOKEN \"$A_TOKEN\"\n");
}

TEST(what_is_not_of_its_format_is_a_fault_that_quotes_nothing)
{
	static const char *const rows[][2] = {
		{"shell", "a=1\nTOKEN=\"SECRET\n"},
		{".env", "a=1\nTOKEN='SECRET\nb=2\n"},
		{"git", "[a]\ntoken = \"SECRET\n"},
		{"git", "[a]\ntoken SECRET\n"},
		{"uv.toml", "a = 1\ntoken = SECRET\n"},
		{"uv.toml", "a = 1\n[ {SECRET\n"},
		{"uv.toml", "a = 1\nb = 1 é SECRET\n"},
		{".mcp.json", "{\n\"token\": SECRET}"},
		{".condarc", "a: b\nc: d: SECRET\n"},
		{".m2/settings.xml", "<a>\n<password>SECRET</a>"},
	};

	TABLE_EACH (row, rows) {
		const char *fault = redact((*row)[0], (*row)[1]).fault;

		if (!fault || !strstr(fault, "line 2") || strstr(fault, "SECRET"))
			fail_msg("%s gives %s", (*row)[1], fault);
	}
	assert_non_null(redact(".m2/settings.xml", "<!DOCTYPE a [<!ENTITY p 'S'>]><a/>").fault);
	assert_non_null(settings_redact_bytes("A\0=\0", 4, format_named(".env"), NULL).fault);
}

TEST(files_that_are_keys)
{
	static const char *const rows[][2] = {
		{"id_rsa", KEY},
		{"master.key", "0f3a9c1e7b2d4856a0c9e1f73b5d2846\n"},
		{".pgpass", "# a comment\ndb:5432:app:ann:pw\n"},
		{".netrc", "machine h\n  login ann\n  password pw\n"},
		{"credentials.json", "{\"installed\": {\"client_secret\": \"S\"}}"},
		{"kubeconfig", "users:\n- user:\n    token: S\n"},
	};

	TABLE_EACH (row, rows)
		assert_non_null(redact((*row)[0], (*row)[1]).kind);
	assert_non_null(settings_redact_bytes("0\0", 2, format_named("a.p12"), NULL).kind);
}

TEST(each_name_of_secrets_has_a_format)
{
	struct patterns patterns = {0};

	patterns_add_secrets(&patterns, NULL);
	LIST_EACH (pattern, &patterns) {
		char *name = text_format("%s", pattern->glob);

		if (strchr(name, '['))
			name = text_format(".env.a");
		for (char *star; (star = strchr(name, '*'));)
			*star = 'a';
		assert_int_equal(format_named(name) == NULL, pattern->is_negated);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(secrets_are_emptied),
		cmocka_unit_test(all_else_stays),
		cmocka_unit_test(a_variable_that_passes_is_left_as_it_is),
		cmocka_unit_test(what_is_not_of_its_format_is_a_fault_that_quotes_nothing),
		cmocka_unit_test(files_that_are_keys),
		cmocka_unit_test(each_name_of_secrets_has_a_format),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
