/* What is a secret, and what is left of a value without it. */
#include "base/text.h"
#include "policy/judge/judge.h"
#include "tests/unit/unit.h"

#define RANDOM "q7Zk2Lw9Xc4Vb8Nm1Rt6Yp3Hs5Df0Gj"
#define HEX "0f3a9c1e7b2d4856a0c9e1f73b5d2846"
/* In two parts, lest a scanner take this file for a leak. */
#define PREFIXED(prefix) prefix RANDOM

TEST(a_secret_goes_whole)
{
	static const char *const rows[][2] = {
		{"SLACK_BOT_TOKEN", "x"},
		{"PGPASSWORD", "open sesame"},
		{"MYSQL_PWD", "hunter"},
		{"npmAuthToken", "x"},
		{"//r.example/:_auth", "eA=="},
		{"systemProp.https.proxyPassword", "x"},
		{"DEPLOY_KEY", "words-only"},
		{"SECRET_KEY_BASE", "abc"},
		{"API_KEY_2", "abc"},
		{"OPENAI_API_KEY_WORK", "abc"},
		{"--api-key", "x"},
		{"BUNDLE_GEMS__EXAMPLE__COM", "ann:x"},
		{"AWS_SECRET_ACCESS_KEY", "/" RANDOM},
		{"ADMIN_PASSWORD", "$2b$10$" RANDOM},
		{"TOKEN", "${OTHER:-fallback}"},
		{"SALT", HEX},
		{"http.extraHeader", "X: y"},
		{"AUTH_HEADER", "Basic " RANDOM},
		{"ODD", PREFIXED("ghp_")},
		{"BUILD_ID", PREFIXED("hf_")},
		{"NEXT_PUBLIC_MODEL", PREFIXED("sk-ant-")},
		{"NEXT_PUBLIC_SECRET", "abc"},
		{"STRIPE", RANDOM},
		{"PEM", "-----BEGIN EC PRIVATE KEY-----\n" RANDOM "\n-----END EC PRIVATE KEY-----"},
	};

	TABLE_EACH (row, rows) {
		const struct judgement found = judge((*row)[0], (*row)[1], SUSPECT_NOTHING);

		if (!found.kind || *found.rest)
			fail_msg("%s=%s leaves %s", (*row)[0], (*row)[1], found.rest);
	}
}

TEST(a_longer_value_loses_only_its_secret)
{
	static const char *const rows[][2] = {
		{"postgres://app:pw@db/app", "postgres://app@db/app"},
		{"redis://:pw@cache:6379", "redis://@cache:6379"},
		{"https://a:S@S@h,https://a:S/S@i/@x", "https://h,https://i/@x"},
		{"pg://app:p@ss#w/x@db/app", "pg://app@db/app"},
		{"root:pw@tcp(db:3306)/app", "root@tcp(db:3306)/app"},
		{"jdbc:oracle:thin:scott/tiger@db:1521", "jdbc:oracle:thin:scott@db:1521"},
		{"ann:pw@proxy.example:3128", "ann@proxy.example:3128"},
		{": \"${MY_TOKEN:=abc}\" ${B_TOKEN:-a1}", ": \"${MY_TOKEN:=}\" ${B_TOKEN:-}"},
		{"https://" HEX ":x-oauth-basic@h/r.git", "https://h/r.git"},
		{"https://" HEX "@h/r.git", "https://h/r.git"},
		{"https://h/i?page=2&access_token=abc&x=1", "https://h/i?page=2&access_token=&x=1"},
		{"https://h/repo/t/" HEX "/main", "https://h/repo/main"},
		{"https://open.feishu.cn/open-apis/bot/v2/hook/" HEX,
		 "https://open.feishu.cn/open-apis/bot/v2/hook/"},
		{"https://api.telegram.org/bot1234:" RANDOM "/send",
		 "https://api.telegram.org/bot/send"},
		{"-Xmx2g -Dhttp.proxyPassword=a,b&c! -Da=b", "-Xmx2g -Dhttp.proxyPassword= -Da=b"},
		{"# export STRIPE='" RANDOM "' BUILD_ID=" RANDOM,
		 "# export STRIPE='' BUILD_ID=" RANDOM},
		{"Server=s;Password=x;User=u", "Server=s;Password=;User=u"},
		{"tool --api-key abc --verbose", "tool --api-key '' --verbose"},
		{"curl -H 'Authorization: Bearer abc' h", "curl -H 'Authorization: Bearer ' h"},
		{"curl -su x -u ann:pw h", "curl -su x -u '' h"},
		{"mysql -uroot -phunter db", "mysql -uroot -p db"},
		{"{\"a\": 1, \"token\": \"x y\"}", "{\"a\": 1, \"token\": \"\"}"},
		{"{\\\"token\\\":\\\"x\\\"}", "{\\\"token\\\":\\\"\\\"}"},
	};

	TABLE_EACH (row, rows) {
		const struct judgement found = judge("VALUE", (*row)[0], SUSPECT_NOTHING);

		assert_string_equal(found.rest, (*row)[1]);
		assert_non_null(found.kind);
		assert_null(judge("VALUE", found.rest, SUSPECT_NOTHING).kind);
	}
}

TEST(what_is_harmless_passes)
{
	static const char *const rows[][2] = {
		{"FOO", "1"},
		{"TOKENIZERS_PARALLELISM", "false"},
		{"MAX_THINKING_TOKENS", "9000"},
		{"DB_PASSWORD", ""},
		{"USE_TOKEN", "True"},
		{"GIT_AUTHOR_EMAIL", "ann@example.com"},
		{"GIT_AUTHOR_NAME", "Ann Author"},
		{"SSH_KEY", "/home/ann/.ssh/id_ed25519"},
		{"TLS_KEY", "certs/server.key"},
		{"PASSWORD_STORE_DIR", "store"},
		{"GIT_ASKPASS", "helper"},
		{"TOKEN_URL", "https://example.com/oauth/token"},
		{"TOKEN_TTL", "30d"},
		{"SORT_KEY", "name"},
		{"GPG_KEY", HEX},
		{"user.signingkey", HEX},
		{"KEYTIMEOUT", "1"},
		{"PWD", "/tmp/" RANDOM},
		{"AUTH_PROVIDER", "google"},
		{"GH_TOKEN", "\"$(gh auth token)\""},
		{"_authToken", "${NPM_TOKEN}"},
		{"Authorization", "Bearer $TOKEN"},
		{"API_KEY", "your-key-here"},
		{"API_KEY", "op://vault/item/field"},
		{"GH_TOKEN", "gho_botmux-placeholder-github"},
		{"GIT_COMMIT", HEX "01234567"},
		{"NEXT_PUBLIC_FIREBASE_API_KEY", PREFIXED("AIza")},
		{"BOTMUX_SESSION_ID", "0f3a9c1e-7b2d-4856-a0c9-e1f73b5d2846"},
		{"BOTMUX_CHAT_ID", "oc_" HEX},
		{"BOTMUX_ORIGIN_CHANNEL_ID", RANDOM},
		{"__OWNER_OPEN_ID", "ou_" HEX},
		{"npm_config_registry", "https://registry.example:8443/@scope"},
		{"REMOTE", "https://ann@example.com/r.git"},
		{"REMOTE", "ssh://git@example.com:22/r.git"},
		{"INDEX", "https://ann:${PASSWORD}@example.com/simple"},
		{"jsonwebtoken", "9.3"},
		{"IMAGE", "node:20@sha256:1" HEX},
		{"PACKAGE", "npm:left-pad@1.3"},
		{"LINK", "mailto:ann@example.com"},
		{"LS_COLORS", "rs=0:di=01;34:*.key=01;31:*.pw=00;90"},
	};

	TABLE_EACH (row, rows)
		if (judge((*row)[0], (*row)[1], SUSPECT_NOTHING).kind)
			fail_msg("%s=%s is taken for a secret", (*row)[0], (*row)[1]);
}

TEST(the_place_of_a_value_counts)
{
	assert_null(judge("nexus", "Tr0ub4dor", SUSPECT_NOTHING).kind);
	assert_non_null(judge("nexus", "Tr0ub4dor", SUSPECT_PASSWORDS).kind);
	assert_non_null(judge("nexusName", "hunter2", SUSPECT_PASSWORDS).kind);
	assert_null(judge("nexus", "official", SUSPECT_PASSWORDS).kind);
	assert_non_null(judge("nexus", "official", SUSPECT_ALL).kind);
	assert_null(judge("nexus", "/srv/files", SUSPECT_ALL).kind);
	assert_null(judge("password", "\"$word\"", SUSPECT_NOTHING).kind);
	assert_string_equal(judge("password", "'$word'", SUSPECT_NOTHING).rest, "''");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_secret_goes_whole),
		cmocka_unit_test(a_longer_value_loses_only_its_secret),
		cmocka_unit_test(what_is_harmless_passes),
		cmocka_unit_test(the_place_of_a_value_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
