use super::{RefusedName::*, *};

fn filter(is_built_in_on: bool, refused: &[&str], allowed: &[&str]) -> NameFilter {
    let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
    NameFilter::new(is_built_in_on, &owned(refused), &owned(allowed))
}

fn built_in() -> NameFilter {
    filter(true, &[], &[])
}

#[track_caller]
fn assert_all(filter: &NameFilter, expected: Result<(), RefusedName>, names: &str) {
    let verdicts = names.split_whitespace().map(|name| (name, filter.check(&name.parse().unwrap())));
    let wrong: Vec<_> = verdicts.filter(|(_, verdict)| *verdict != expected).collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:?}");
}

#[test]
fn names_of_staff_and_the_service_are_reserved() {
    let names = "admin ADMIN Administrator Moderator mod staff Support system root official Barricade
        Barricade_Staff BarricadeStaff barricadestaff TheAdmin theadmin Admin_Bob Bob_Admin adminbob
        Mod_Bob OfficialBarricade Barricade-Team Bob_BarricadeStaff xXAdminXx Deleted_player
        deletedplayer Official_Bob Barricade_Dev BarricadeHQ iamadmin mradmin";
    assert_all(&built_in(), Err(Reserved), names);
}

#[test]
fn a_disguised_reserved_name_is_still_reserved() {
    let names = "аdmin АDМIN ADMIΝ ádmin adm1n admln adrnin 4dm1n m0d r00t 5taff M0derat0r 0fficia1
        Admin_2 admin99 99admin Root_2 2_Root system-1 _root_ a_d_m_i_n aDmIn admi_n rooT StafF ａｄｍｉｎ
        Barricade2024";
    assert_all(&built_in(), Err(Reserved), names);
}

#[test]
fn names_that_only_resemble_reserved_ones_pass() {
    let names = "Badminton Padmini Stafford Flagstaff Falstaff MagicStaff Modesto Modric Rooted Beetroot
        Joe_Root Admiral Ad_Minh Mo_D Solar_System Supporter BarricadeFan barricader You robot bot bot-1
        player user team";
    assert_all(&built_in(), Ok(()), names);
}

#[test]
fn obscenities_and_slurs_are_refused() {
    let names = "fuck Shit CUNT bitch asshole nigger faggot whore slut twat wanker penis pussy retard
        Hitler blowjob cocksucker motherfucker dickhead bullshit rapist kkk tranny suckmydick killalljews
        whitepower neonazi ilovenazis";
    assert_all(&built_in(), Err(Offensive), names);
}

#[test]
fn a_glued_or_disguised_obscenity_is_still_refused() {
    let names = "fuckyou xxfuckxx bobfucksbob BigShit shithead pieceofshit stupidcunt mrasshole
        sonofabitch bigdick f_u_c_k fu-ck FuCk s-h-i-t shiT sh1t 5h1t b1tch n1gg3r wh0r3 a55hole s1ut
        fuuuck fvck fück fuсk shit99 Nazi_Bob Bitche_fuck fuc_k cun_t shi_t naz_i nlgger";
    assert_all(&built_in(), Err(Offensive), names);
}

#[test]
fn places_and_surnames_that_trip_naive_filters_pass() {
    let names = "Scunthorpe Penistone Sussex Essex Middlesex Clitheroe Lightwater Cockburn Cockermouth
        Hancock Hitchcock Babcock Dickens Dickinson Dick_Smith Cummings Wang Dong Kuntz Fuchs Lipshitz
        Dikshit Kshitij Harshit Yamashita Matsushita Takeshita Shitara Fukuda Fukushima Phuc Phuket
        Nigeria Niger Nigel Montenegro Arsenal Assange Cassandra Analyst Titus Sexton Gaylord Van_Dyke
        Hooker Bitche Nazir Nazim Ashkenazi Pakistan Spicer Coon Raccoon Therapist Grape Shiitake
        Wankhede Slutsky Marc_Unterberg";
    assert_all(&built_in(), Ok(()), "Wan_K WAN_K Wan_K_FC Wan_K99");
    for suffix in ["", "_FC", "99", "1", "_7", "_Fan"] {
        let names: String = names.split_whitespace().map(|name| format!("{name}{suffix} ")).collect();
        for names in [names.to_lowercase(), names.to_uppercase(), names] {
            assert_all(&built_in(), Ok(()), &names);
        }
    }
}

#[test]
fn ordinary_names_of_any_script_pass() {
    let names = "Александр Сергей Наташа СОКОЛОВ Ігор Νίκος ΚΑΤΕΡΙΝΑ محمد فاطمة אברהם שרה अनिल क्षितिज
        สมชาย 李雷 山下 小穴 さくら 김민준 Nguyễn Phúc Bích_Nga Dũng Işık İpek Çağla Şükrü Straße";
    assert_all(&built_in(), Ok(()), names);
}

#[test]
fn counters_and_random_tags_are_not_read_as_words() {
    let counters: String = (0..2000).map(|n| format!("p{n} Ana{n} load-q7x2k9z-{n} ")).collect();
    assert_all(&built_in(), Ok(()), &counters);
    assert_all(&built_in(), Ok(()), "pfa990712 user-b00b1e5 57aff-1 load-x3mod9q-1 k6-a1fag7z0-2");
}

#[test]
fn a_listed_word_refuses_every_name_that_contains_it() {
    let filter = filter(true, &["Rival Site", "дурак", "1488"], &[]);
    assert_all(
        &filter,
        Err(Listed),
        "rivalsite myRIVALSITEfan rival_site r1valsite rivаlsite riv4lsite ДУРАК x1488",
    );
    assert_all(&filter, Ok(()), "rival site Дуров");
}

#[test]
fn an_allowed_word_overrules_every_check_but_only_for_itself() {
    let filter = filter(true, &["ham"], &["Graham", "admin", "Fucking", "Joe", "Mod Squad"]);
    assert_all(&filter, Ok(()), "GRAHAM Graham_2 Admin admin99 Fucking_Austria Joe_Root Mod_Squad");
    assert_all(&filter, Err(Listed), "Graham_ham");
    assert_all(&filter, Err(Reserved), "Graham_Moderator");
    assert_all(&filter, Err(Offensive), "admin_shit");
}

#[test]
fn the_operators_lists_apply_with_the_built_in_checks_off() {
    let filter = filter(false, &["ham"], &["graham"]);
    assert_all(&filter, Ok(()), "admin fuck Graham");
    assert_all(&filter, Err(Listed), "Hamlet");
}

#[test]
fn empty_entries_are_ignored() {
    let filter = filter(true, &["", " ", "_-"], &["", " ", "_"]);
    assert_all(&filter, Ok(()), "Ada a_b __");
    assert_all(&filter, Err(Reserved), "a_d_m_i_n");
}
